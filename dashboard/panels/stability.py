"""The spread of the score over slightly different copies."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering import wording
from dashboard.rendering.figures import FLAG_COLOUR, NEUTRAL_COLOUR, PERSON_COLOURS, blank_figure
from dashboard.server.workers import model_worker
from detector.analysis import Analysis
from detector.explain.stability import Stability, check_stability
from detector.measures import needs


def show(stability: Stability, analysis: Analysis, track: int | None) -> View:
    first, *others = rescores = stability.rescores
    scores = [rescore.score for rescore in rescores if rescore.score is not None]
    if not scores:
        return View(reason="nothing in the copies could be scored")
    changed = {other.change: wording.VERDICTS[other.verdict] for other in others if other.verdict != first.verdict}
    outcome = (
        f"{len(changed)} of {len(others)} copies got another verdict" if changed else "every copy got the same verdict"
    )
    excerpt = f" Only {wording.spans_text([stability.excerpt_s])} was used." if stability.excerpt_s else ""
    if first.verdict != analysis.verdict:
        excerpt += f" That part alone gets “{wording.VERDICTS[first.verdict]}”, unlike the whole file."
    figure = blank_figure(70 + 28 * len(rescores))
    marker = {"size": 11, "color": PERSON_COLOURS[0]}
    figure.add_scatter(
        x=[r.score for r in rescores], y=[r.change for r in rescores], mode="markers", marker=marker, name=""
    )
    if limits := analysis.thresholds:
        for level, colour in ((limits.lower, NEUTRAL_COLOUR), (limits.upper, FLAG_COLOUR)):
            figure.add_vline(level, line={"color": colour, "dash": "dot", "width": 1})
    figure.update_xaxes(range=[0, 1], title="Score").update_yaxes(autorange="reversed")
    finding = f"Scores run from {min(scores):.2f} to {max(scores):.2f}, and {outcome}.{excerpt}"
    return View(finding, figure=figure, facts=changed)


PANEL = Panel(
    key="stability",
    title="Is the score stable?",
    how_to_read="The same content, scored again after harmless changes; the dotted lines are the two thresholds. If "
    "the dots fall on both sides of a line, treat the verdict as inconclusive.",
    obstacle=needs.a_score,
    measure=check_stability,
    show=show,
    worker=model_worker,
    on_request=True,
)
