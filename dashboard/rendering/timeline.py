"""Every score over one time axis: each person's face, the voice, and the flagged segments."""

import plotly.graph_objects as go

from dashboard.rendering import wording
from dashboard.rendering.figures import FLAG_COLOUR, NEUTRAL_COLOUR, VOICE_COLOUR, person_colour, time_figure
from detector.analysis import NEVER_DECIDES, Analysis, Window

MAX_LEGEND_ENTRIES = 6


def timeline_figure(analysis: Analysis) -> go.Figure:
    figure = time_figure(analysis.duration_s, 300, "Score")
    if analysis.segments:
        corners = [(s.start_s, s.start_s, s.end_s, s.end_s, None) for s in analysis.segments]
        figure.add_scatter(
            x=[x for xs in corners for x in xs],
            y=[-1, 2, 2, -1, None] * len(corners),
            name="Flagged",
            mode="none",
            fill="toself",
            fillcolor="rgba(217, 69, 61, 0.13)",
            hoverinfo="skip",
        )
    for rank, track in enumerate(wording.ranked_people(analysis)):
        steps = _steps(track.windows, wording.person(track.id), person_colour(track.id))
        figure.add_trace(steps.update(showlegend=rank < MAX_LEGEND_ENTRIES))
    if analysis.voice_windows:
        figure.add_trace(_steps(analysis.voice_windows, "Voice", VOICE_COLOUR))
    if (limits := analysis.thresholds) and limits != NEVER_DECIDES:
        for level, colour, text in (
            (limits.upper, FLAG_COLOUR, "strong signs"),
            (limits.lower, NEUTRAL_COLOUR, "little evidence"),
        ):
            position = "top right" if level == limits.upper else "bottom right"
            style = {"color": colour, "width": 1, "dash": "dot"}
            figure.add_hline(
                level, line=style, annotation_text=text, annotation_position=position, exclude_empty_subplots=False
            )
    return figure.update_yaxes(range=[-0.03, 1.03]).update_layout(showlegend=True)


def _steps(windows: list[Window], name: str, colour: str) -> go.Scatter:
    """Level across each window, and broken where nothing was scored."""
    x: list[float | None] = []
    y: list[float | None] = []
    for window in windows:
        if x and window.start_s - (x[-1] or 0) > 0.05:
            x.append(None)
            y.append(None)
        x += [window.start_s, window.end_s]
        y += [window.score] * 2
    hover = "%{y:.2f} at %{x:.1f} s"
    return go.Scatter(x=x, y=y, name=name, mode="lines", line={"color": colour, "width": 2.5}, hovertemplate=hover)
