"""What this server has, and whether it is well."""

from typing import Any

from fastapi import APIRouter

from dashboard.server.catalogue import catalogue, model_record
from detector import __version__
from detector.cases.submissions import queue_length

router = APIRouter(tags=["Service"])


@router.get("/models")
def models() -> list[dict[str, Any]]:
    """As `unseam models --json` prints them."""
    return [*map(model_record, catalogue()[0])]


@router.get("/health")
def health() -> dict[str, str]:
    """Needs no account. It answers 503 if the cases can't be read."""
    queue_length()
    return {"status": "ok", "version": __version__}
