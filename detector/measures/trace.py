"""A curve to draw."""

from collections.abc import Iterable

import numpy as np

from detector.arrays import Floats
from detector.record import Record


class Trace(Record):
    """None in `y` breaks the line: nothing was measured there."""

    x: list[float] = []
    y: list[float | None] = []


def trace_of(stretches: Iterable[tuple[Floats, Floats]]) -> Trace:
    """Join (x, y) stretches, with a break between them and wherever y is NaN."""
    xs: list[float] = []
    ys: list[float | None] = []
    for x, y in stretches:
        if xs:
            xs.append(xs[-1])
            ys.append(None)
        xs += np.round(np.asarray(x, float), 3).tolist()
        ys += [None if np.isnan(value) else float(f"{value:.4g}") for value in y]
    return Trace(x=xs, y=ys)


def spans_of(starts_s: Floats, length_s: float) -> list[tuple[float, float]]:
    """Merge stretches of one length into spans, across gaps of under half a second."""
    groups = np.split(starts_s, np.flatnonzero(np.diff(starts_s) > length_s + 0.45) + 1)
    return [(round(float(group[0]), 2), round(float(group[-1]) + length_s, 2)) for group in groups if len(group)]
