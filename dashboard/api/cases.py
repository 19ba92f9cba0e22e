"""Cases, their reviews and their reports."""

import contextlib
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi import Query as FromQuery
from fastapi.responses import HTMLResponse, JSONResponse

from dashboard.exports.report import Report
from dashboard.exports.reviews import review_rows, reviews_csv
from dashboard.panels.inspection import Inspection
from dashboard.server.erasing import erase_case
from detector.cases import reviews
from detector.cases.listing import Query, list_files
from detector.cases.records import CaseError, Decision, Entry, Flag, Name, Note, Review
from detector.cases.store import get_case
from detector.models.registry import checkpoint_behind
from detector.record import Record

router = APIRouter(tags=["Cases and reviews"])


class Page(Record):
    total: int
    cases: list[Entry]


class NewFlag(Record):
    by: Name = ""
    note: Note = ""


@router.get("/cases")
def cases(query: Annotated[Query, FromQuery()]) -> Page:
    """One entry for each file, with the case that reviewers are shown."""
    entries, total = list_files(query)
    return Page(total=total, cases=entries)


@router.get("/cases/{case_id}")
def case(case_id: int) -> dict[str, Any]:
    found = get_case(case_id)
    return found.model_dump(exclude={"analysis"}) | {"record": found.analysis.to_record() | {"path": found.name}}


@router.delete("/cases/{case_id}", status_code=204)
def delete_case(case_id: int) -> None:
    """With its media, its reviews and the same file's cases for other models."""
    erase_case(case_id)


@router.get("/cases/{case_id}/report", response_class=HTMLResponse)
def report(case_id: int) -> str:
    analysis = (found := get_case(case_id)).analysis
    if (checkpoint := checkpoint_behind(analysis)) is None:
        raise CaseError("This case's model has been removed or replaced: analyse the file again.")
    with contextlib.closing(Inspection(Path(analysis.path), checkpoint.name, found.name)) as inspection:
        inspection.analysis = analysis
        return Report.start(inspection, analysis).html()


@router.post("/cases/{case_id}/flags", status_code=204)
def flag(case_id: int, request: Request, body: NewFlag | None = None) -> None:
    """Put it in the review queue."""
    body = body or NewFlag()
    reviews.flag_case(case_id, request.scope.get("user") or body.by, body.note)


@router.get("/cases/{case_id}/reviews")
def history(case_id: int) -> list[Review | Flag]:
    """Its file's reviews and flags, the oldest first."""
    return reviews.history(get_case(case_id).analysis.sha256 or "")


@router.post("/cases/{case_id}/reviews", status_code=201)
def review(case_id: int, decision: Decision, request: Request) -> Review:
    """With accounts, `reviewer` is always the name that is signed in."""
    reviewer = request.scope.get("user") or decision.reviewer
    return reviews.add_review(case_id, decision.model_copy(update={"reviewer": reviewer}))


@router.get("/reviews")
def export_reviews(format: Literal["json", "csv"] = "json") -> Response:
    headers = {"Content-Disposition": f"attachment; filename=reviews.{format}"}
    if format == "csv":
        return Response(reviews_csv(), media_type="text/csv", headers=headers)
    return JSONResponse(list(review_rows()), headers=headers)
