"""The picture's frequency spectrum."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.spectrum import Spectrum, measure_spectrum


def show(spectrum: Spectrum, analysis: Analysis, track: int | None) -> View:
    peaks = " and ".join(
        f"every {period} pixels ({spectrum.peaks_db[period]:+.0f} dB)" for period in spectrum.repeating_px
    )
    finding = f"A pattern repeats {peaks}." if peaks else "No upsampling peak stands out."
    return View(finding, pictures={f"{wording.which_picture(analysis, spectrum.time_s)}: spectrum": spectrum.picture})


PANEL = Panel(
    key="spectrum",
    title="Frequency spectrum",
    how_to_read="Coarse shapes lie at the centre and fine detail at the rim. A grid of bright dots is a repeating "
    "pattern, which generators leave when they enlarge; compression blocks, screens and printed dots leave one too.",
    obstacle=needs.picture,
    measure=measure_spectrum,
    show=show,
)
