"""Have a file analysed, now or as a job. Both go through the one queue on disk."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile
from starlette.concurrency import run_in_threadpool

from dashboard.server.workers import intake, measuring_worker
from detector.analysis import Analysis
from detector.cases.records import Submission
from detector.cases.store import get_case
from detector.cases.submissions import get_submission
from detector.errors import MediaError, ModelError, UnseamError
from detector.models.registry import active_model, model_folders
from detector.pipeline import with_evidence

POLL_S = 0.03
LOOK_EVERY_S = 2.0  # Another server with the same home may have taken the file.

router = APIRouter(tags=["Analyses"])
ModelName = Annotated[str | None, Form(description="A name from /models. Default: the active model.")]


@router.post("/analyses", responses={422: {"description": "Unreadable"}, 429: {"description": "The queue is full"}})
async def analyse_now(
    file: UploadFile, model: ModelName = None, evidence: Annotated[bool, Form()] = False
) -> dict[str, Any]:
    """The record, as `unseam scan --json` prints it, with the number of its `case`."""
    submission = await _finished(await run_in_threadpool(_submit, file, model, True))
    if submission.case_id is None:
        raise (MediaError if submission.status == "unreadable" else UnseamError)(submission.error)
    analysis = (await run_in_threadpool(get_case, submission.case_id)).analysis
    analysis = await run_in_threadpool(_measured, analysis) if evidence else analysis
    return analysis.to_record() | {"path": submission.name, "case": submission.case_id}


@router.post("/jobs", status_code=202, responses={429: {"description": "The queue is full"}})
def analyse_later(file: UploadFile, model: ModelName = None) -> Submission:
    """It is on disk when this returns, and survives a restart."""
    return get_submission(_submit(file, model, False))


@router.get("/jobs/{job_id}")
def job(job_id: int) -> Submission:
    """When it is `done`, its `case_id` leads to the record."""
    return get_submission(job_id)


def _submit(file: UploadFile, model: str | None, is_awaited: bool) -> int:
    if (model := model or active_model()) not in model_folders():  # Never a folder, as on the command line.
        raise ModelError(f"This server has no model named {model!r}: /v1/models lists them.")
    return intake().submit(file.file, file.filename or "", model, "api", is_awaited=is_awaited)


async def _finished(number: int) -> Submission:
    while True:
        turns, look_at = intake().turns, time.monotonic() + LOOK_EVERY_S
        if (submission := await run_in_threadpool(get_submission, number)).status != "queued":
            return submission
        if trouble := intake().trouble:
            raise UnseamError(f"{trouble} The file stays in the queue, as job {number}.")
        while intake().turns == turns and time.monotonic() < look_at:
            await asyncio.sleep(POLL_S)


def _measured(analysis: Analysis) -> Analysis:
    with measuring_worker().running(with_evidence, analysis=analysis) as measuring:
        return measuring.result()
