"""What the file says about itself."""

import re

from dashboard.panels.panel import Panel, View
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.file_facts import FileFacts, measure_file_facts

# A report gets passed on, and any other tag could give a source's name or place away.
TECHNICAL = re.compile(
    r" (Make|Model|LensModel|Software|CreatorTool|softwareAgent|DigitalSourceType|encoder|handler_name|language"
    r"|\w+_brands?|minor_version|creation_time|DateTime\w*|(Create|Modify)Date|Orientation|[XY]Resolution|ColorSpace"
    r"|ExposureTime|FNumber|FocalLength|ISOSpeedRatings|Flash)$",
    re.IGNORECASE,
)


def show(file: FileFacts, analysis: Analysis, track: int | None) -> View:
    finding = "No tag declares AI."
    if file.generator_tags:
        finding = f"These tags declare AI, so read them: {', '.join(file.generator_tags)}."
    return View(
        finding,
        facts={"SHA-256": file.sha256 or "", "Size": f"{file.size_bytes:,} bytes"} | file.format | file.tags,
        private=[name for name in file.tags if not TECHNICAL.search(name)],
    )


PANEL = Panel(
    key="file",
    title="File and metadata",
    how_to_read="The hash identifies these exact bytes. Tags prove nothing: anyone can write or remove them, and most "
    "platforms strip them.",
    obstacle=needs.nothing,
    measure=measure_file_facts,
    show=show,
)
