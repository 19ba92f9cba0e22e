"""The noise residual, and its level across the picture."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.noise import Noise, measure_noise


def show(noise: Noise, analysis: Analysis, track: int | None) -> View:
    finding = (
        f"Noise of {noise.level:.1f} grey levels, from {noise.quietest:.1f} to {noise.noisiest:.1f} across the picture."
    )
    pictures = {
        f"{wording.which_picture(analysis, noise.time_s)}: noise level": noise.level_picture,
        "The residual at its centre, amplified": noise.residual_picture,
    }
    return View(finding, pictures=pictures)


PANEL = Panel(
    key="noise",
    title="Noise residual",
    how_to_read="One camera leaves similar grain everywhere, so a face much darker on the map than the neck beside it "
    "may be pasted or retouched. Under about 0.5, compression has removed the grain and the map shows only texture.",
    obstacle=needs.picture,
    measure=measure_noise,
    show=show,
)
