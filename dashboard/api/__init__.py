"""The HTTP API, mounted at /v1."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

from dashboard.api import analyses, cases, live, service
from detector import __version__
from detector.cases.records import CaseError, NoSuchCaseError
from detector.cases.submissions import QueueFullError
from detector.errors import MediaError, ModelError, UnseamError, sentence_for

STATUS_CODES = {NoSuchCaseError: 404, QueueFullError: 429, CaseError: 422, MediaError: 422, ModelError: 422}
RETRY_AFTER_S = 10


def build_api() -> FastAPI:
    """Its documentation page loads nothing from outside."""
    summary = "Judge videos, images and speech, and review the results."
    api = FastAPIOffline(
        title="Unseam",
        version=__version__,
        summary=summary,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    for module in (analyses, cases, live, service):
        api.include_router(module.router)
    for kind in (UnseamError, OSError):
        api.add_exception_handler(kind, _explained)
    api.add_exception_handler(RequestValidationError, _invalid)
    return api


def _explained(request: Request, error: Exception) -> JSONResponse:
    code = next((code for kind, code in STATUS_CODES.items() if isinstance(error, kind)), 503)
    headers = {"Retry-After": str(RETRY_AFTER_S)} if code == 429 else None
    return JSONResponse({"detail": sentence_for(error)}, code, headers)


def _invalid(request: Request, error: Exception) -> JSONResponse:
    """A sentence like the others. FastAPI's own answer repeats the input, which may not be fit for JSON."""
    assert isinstance(error, RequestValidationError)
    problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
    return JSONResponse({"detail": "; ".join(problems).encode(errors="replace").decode()}, 422)
