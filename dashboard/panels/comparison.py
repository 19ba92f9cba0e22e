"""The suspect file beside a claimed original."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from dashboard.rendering.figures import SERIES_COLOURS, line, time_figure
from detector.analysis import Analysis
from detector.explain.regions import picture_region
from detector.measures import needs
from detector.measures.comparison import Comparison, compare


def show(comparison: Comparison, analysis: Analysis, track: int | None) -> View:
    if comparison.identical:
        return View("The two files are identical, byte for byte.")
    where = picture_region(*comparison.largest_at) if comparison.largest_at else ""
    if comparison.offset_s is None:
        alike = "Where they overlap, they differ no more than two saves would."
        finding = f"They differ most in the {where}." if comparison.picture_spans_s else alike
        return View(finding, facts=_not_compared(comparison), pictures=comparison.pictures)
    lead = "into" if comparison.offset_s >= 0 else "before"
    facts = {"Alignment": f"This file starts {abs(comparison.offset_s):.2f} s {lead} the original."}
    streams = {
        "Picture": (comparison.picture, comparison.picture_spans_s),
        "Sound": (comparison.sound, comparison.sound_spans_s),
    }
    streams = {name: stream for name, stream in streams.items() if stream[0].x}
    figure = time_figure(analysis.duration_s, 70 + 110 * len(streams), *streams).update_yaxes(rangemode="tozero")
    for row, (name, (trace, spans_s)) in enumerate(streams.items(), 1):
        figure.add_trace(line(trace, SERIES_COLOURS[0]), row, 1)
        facts[name] = f"Differs from {wording.spans_text(spans_s)}." if spans_s else "Matches wherever they overlap."
    if comparison.picture_spans_s:
        facts["Picture"] += f" Most in the {where} at {wording.clock(comparison.largest_at_s or 0)}, shown below."
    return View(figure=figure, facts=facts | _not_compared(comparison), pictures=comparison.pictures)


def _not_compared(comparison: Comparison) -> dict[str, str]:
    """What one file has and the other lacks is a difference too, and often the one that matters."""

    def amounts(seconds: float, area: float) -> str:
        return " and ".join([f"{seconds:.1f} s"] * (seconds >= 0.5) + [f"{area:.0%} of its picture"] * (area >= 0.03))

    facts = {
        "Only in this file": amounts(comparison.unmatched_s, comparison.unmatched_area),
        "Only in the original": amounts(comparison.missing_s, comparison.missing_area),
        "Sound": "Only one of the files has any." * comparison.only_one_has_sound,
    }
    return {name: text for name, text in facts.items() if text}


PANEL = Panel(
    key="comparison",
    title="Against the claimed original",
    how_to_read="The files are lined up despite trimming, resizing and cropping; bright areas and peaks are what "
    "differs. They get one alignment, so all that follows a cut differs. It can't tell which of the two came first.",
    obstacle=needs.nothing,
    measure=compare,
    show=show,
    on_request=True,
)
