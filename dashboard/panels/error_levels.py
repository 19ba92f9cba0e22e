"""The error level map."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.error_levels import ErrorLevels, measure_error_levels


def show(levels: ErrorLevels, analysis: Analysis, track: int | None) -> View:
    finding = (
        f"Saving again changes it by {levels.median:.1f} grey levels typically, and by {levels.highest:.1f} at most."
    )
    pictures = {wording.which_picture(analysis, levels.time_s): levels.source_picture, "Error levels": levels.picture}
    return View(finding, pictures=pictures)


PANEL = Panel(
    key="error_levels",
    title="Error levels",
    how_to_read="Edges and fine texture are always bright. Look for a patch unlike similar surfaces elsewhere: it may "
    "have another compression history. Resizing, video codecs and social media erase such differences.",
    obstacle=needs.picture,
    measure=measure_error_levels,
    show=show,
)
