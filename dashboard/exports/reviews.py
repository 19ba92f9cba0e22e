"""Every review, as JSON or as CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from detector.cases.records import Review
from detector.cases.reviews import all_reviews

COLUMNS = ["name", "kind", "status", *Review.model_fields]
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def review_rows() -> Iterator[dict[str, Any]]:
    return (
        entry.model_dump(include={"name", "kind", "status"}) | review.model_dump(mode="json")
        for entry, review in all_reviews()
    )


def reviews_csv() -> bytes:
    """With a byte-order mark, or Excel misreads every name outside ASCII."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in review_rows())
    return text.getvalue().encode("utf-8-sig")


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value
