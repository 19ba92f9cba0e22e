"""HTML from templates. Everything put into one is escaped, so users' text stays text."""

import functools
from pathlib import Path
from typing import Any

import jinja2

from dashboard.rendering import wording
from detector.analysis import Analysis, Kind
from detector.models.card import FORWARDED, Card, Result

STATIC = Path(__file__).with_name("static")
LISTED = 5  # People and segments named on the card; the timeline and the record have them all.


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dashboard.rendering"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.globals["wording"] = wording
    environment.filters |= {"clock": wording.clock, "score": wording.score_text, "percent": "{:.0%}".format}
    environment.filters |= {"when": "{:%Y-%m-%d %H:%M} UTC".format, "span": wording.duration_text}
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def verdict_card(analysis: Analysis, card: Card | None, name: str) -> str:
    result = error_rates(analysis, card) if card else None
    return render(
        "verdict",
        analysis=analysis,
        name=name,
        result=result,
        forwarded=card and result and _by_kind(card, result.role + FORWARDED).get(result.kind),
        blind_spots=card and analysis.kind and card.blind_spots.get(analysis.kind),
        listed=LISTED,
    )


def headline_results(card: Card) -> list[Result]:
    """The model's record on each kind of file: on unseen sources if it has any, and `role` says which."""
    best: dict[Kind, Result] = {}
    for role in wording.MEASURED_ON:
        best |= {kind: result for kind, result in _by_kind(card, role).items() if kind not in best}
    return list(best.values())


def error_rates(analysis: Analysis, card: Card) -> Result | None:
    return next((result for result in headline_results(card) if result.kind == analysis.kind), None)


def _by_kind(card: Card, role: str) -> dict[Kind, Result]:
    return {r.kind: r for r in card.results if r.role == role and not (r.signal or r.source or r.slice)}
