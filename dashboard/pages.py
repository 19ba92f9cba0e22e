"""HTML from templates. Everything put into one is escaped, so users' text stays text."""

import functools
from pathlib import Path, PurePath
from typing import Any

import jinja2

from dashboard import wording
from detector.analysis import Analysis
from detector.models.card import Card, Result

STATIC = Path(__file__).with_name("static")
LISTED = 5  # People and segments named on the card; the timeline and the record have them all.


@functools.cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dashboard"), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.globals["wording"] = wording
    environment.filters |= {"clock": wording.clock, "score": wording.score_text, "percent": "{:.0%}".format}
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def verdict_card(analysis: Analysis, card: Card) -> str:
    name = PurePath(analysis.path).name
    return render("verdict", analysis=analysis, name=name, result=error_rates(analysis, card), listed=LISTED)


def error_rates(analysis: Analysis, card: Card) -> Result | None:
    """The model's record on this kind of file, from sources that neither training nor tuning saw."""
    return next((r for r in card.results if (r.kind, r.signal, r.role) == (analysis.kind, None, "test")), None)
