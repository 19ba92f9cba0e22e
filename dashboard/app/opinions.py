"""What one model makes of a file, in brief, for comparing models side by side."""

from pathlib import Path

from detector.analysis import Analysis
from detector.cases.analysing import analyze_case
from detector.progress import Progress
from detector.record import Record

SPARK_WIDTH, SPARK_HEIGHT, SPARK_POINTS = 200, 40, 200


class Opinion(Record):
    analysis: Analysis
    heatmap: str | None = None  # A data URI.
    attention: str | None = None  # The points of an SVG line.


def opinion_of(path: Path, sha256: str, name: str, model: str, progress: Progress) -> Opinion:
    from detector.explain.attention import explain_voice
    from detector.explain.moment import explain_moment

    analysis = analyze_case(path, sha256, name, model, "comparison", progress)
    if analysis.score is None:
        return Opinion(analysis=analysis)
    heatmap = (
        None
        if analysis.kind == "audio"
        else explain_moment(analysis, model, *analysis.most_suspicious_moment()).heated_crop
    )
    trace = explain_voice(analysis, model, progress).trace if analysis.voice_windows else None
    points = [(x, y) for x, y in zip(trace.x, trace.y, strict=True) if y is not None] if trace else []
    top, length_s = max((y for _, y in points), default=1), analysis.duration_s or 1
    shown = points[:: max(1, len(points) // SPARK_POINTS)]
    line = " ".join(f"{SPARK_WIDTH * x / length_s:.1f},{SPARK_HEIGHT * (1 - y / top):.1f}" for x, y in shown)
    return Opinion(analysis=analysis, heatmap=heatmap, attention=line or None)
