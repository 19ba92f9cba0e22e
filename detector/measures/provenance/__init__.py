"""Read and verify the C2PA Content Credentials that a file carries."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import c2pa

from detector.analysis import Analysis
from detector.provenance import Provenance

# By default the library fetches any address that the file names, which would tell its sender who is checking it.
OFFLINE = {"verify": {"remote_manifest_fetch": False, "ocsp_fetch": False}}
AI_SOURCE_TYPES = ("trainedAlgorithmicMedia", "compositeWithTrainedAlgorithmicMedia", "compositeSynthetic")


def measure_provenance(analysis: Analysis) -> Provenance:
    return analysis.provenance or read_provenance(Path(analysis.path))


def read_provenance(path: Path) -> Provenance:
    try:
        with path.open("rb") as file, c2pa.Reader(file, context=c2pa.Context.from_dict(OFFLINE)) as reader:
            store = json.loads(reader.json())
    except (c2pa.C2paError.ManifestNotFound, c2pa.C2paError.NotSupported):
        return Provenance()
    except c2pa.C2paError as error:  # A pointer to credentials held elsewhere, or a container too damaged to search.
        return Provenance(problems=[f"No credentials could be read from the file itself ({error})."])
    active = store["manifests"].get(store.get("active_manifest"), {})
    intact = store.get("validation_state") in ("Valid", "Trusted")
    failures = [status for status in store.get("validation_status", []) if not status["code"].endswith(".untrusted")]
    generators = [info["name"] for info in active.get("claim_generator_info", []) if "name" in info]
    return Provenance(
        status="valid" if intact else "invalid",
        declares_ai=intact and any(kind.endswith(AI_SOURCE_TYPES) for kind in _source_types(store["manifests"])),
        signer=active.get("signature_info", {}).get("issuer"),
        signer_trusted=store.get("validation_state") == "Trusted",
        made_with=", ".join(generators) or active.get("claim_generator"),
        problems=[] if intact else [status.get("explanation", status["code"]) for status in failures],
    )


def _source_types(node: Any) -> Iterator[str]:
    """Every digitalSourceType in the manifests, those of ingredients included."""
    if isinstance(node, dict):
        yield from (str(value) for key, value in node.items() if key.lower().endswith("digitalsourcetype"))
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _source_types(child)
