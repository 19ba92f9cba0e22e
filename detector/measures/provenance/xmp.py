"""Flatten an XMP packet into its properties."""

import re
from xml.parsers import expat

ROOT = re.compile(rb"<(\w{1,20}:(?:x[am]pmeta|RDF))[\s>]")
OF_OTHER_FILES = ("Pantry", "Ingredients", "DerivedFrom", "DocumentAncestors")
UNREADABLE = "present, but not readable"

Property = tuple[str, str]


def properties(packet: bytes) -> list[Property]:
    """Names lose their prefix. Damage ends the list with an entry that has no name."""
    if not (root := ROOT.search(packet)):
        return [("", UNREADABLE)]
    # Starting at the root leaves any document type behind, and with it every entity that could expand.
    body, closing, _ = packet[root.start() :].partition(b"</%b>" % root[1])
    collector, parser = _Collector(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = collector.start, collector.end
    parser.CharacterDataHandler = collector.text.append
    try:
        parser.Parse((body + closing).decode("utf-8", "replace"), True)
    except expat.ExpatError:
        collector.found.append(("", UNREADABLE))
    return collector.found


class _Collector:
    def __init__(self) -> None:
        self.found: list[Property] = []
        self.text: list[str] = []
        self._open: list[str | None] = [""]  # The property that each open element belongs to; None if it is skipped.

    def start(self, element: str, attributes: dict[str, str]) -> None:
        # RDF's own elements only hold the values of the property around them.
        name = self._open[-1] if element.startswith("rdf:") else element.rpartition(":")[2]
        self.text.clear()
        if name is None or name in OF_OTHER_FILES or self._open[-1] is None:
            self._open.append(None)
            return
        self._open.append(name)
        for key, value in attributes.items():
            if key == "rdf:resource":
                self.found.append((name, value))
            elif not key.startswith(("rdf:", "xml:", "xmlns")):
                self.found.append((key.rpartition(":")[2], value))

    def end(self, element: str) -> None:
        if (name := self._open.pop()) and (text := "".join(self.text).strip()):
            self.found.append((name, text))
        self.text.clear()
