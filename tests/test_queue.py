"""What enters the review queue, in what order, and what a blind review shows of it."""

import subprocess
import sys
from collections import defaultdict
from types import SimpleNamespace

import gradio as gr
import pytest
from fastapi.testclient import TestClient
from made_cases import DECLARES_AI, decision, make_case

from dashboard.api import build_api
from dashboard.app.evidence.session import Session
from dashboard.app.tabs.filters import Filters
from dashboard.rendering import wording
from dashboard.rendering.templating import render
from dashboard.server.erasing import erase_case
from detector.cases import submissions
from detector.cases.listing import Query, list_files
from detector.cases.reviews import add_review
from detector.cases.store import get_case, media_path

BY_AGE = ["blank", "low", "high", "signed", "tagged", "unscored", "contested"]


@pytest.fixture(autouse=True)
def cases(own_home, tmp_path):
    declared = {"provenance": DECLARES_AI, "basis": "declaration"}
    outcomes = [
        {"verdict": "not_assessed", "score": None},
        {"score": 0.35, "leaning": "genuine"},
        {"verdict": "likely_fake", "score": 0.95},
        {"verdict": "likely_fake", "score": 0.02, "provenance": DECLARES_AI, "basis": "credentials"},
        {"verdict": "likely_fake", "score": 0.51, **declared},
        {"verdict": "likely_fake", "score": None, **declared},
        {"score": 0.1, "leaning": "genuine", **declared},
    ]
    return {name: make_case(tmp_path, name, **outcome) for name, outcome in zip(BY_AGE, outcomes, strict=True)}


def queue(**query):
    page = TestClient(build_api()).get("/cases", params={"view": "queue", **query}).json()
    return [entry["name"] for entry in page["cases"]]


def test_a_contested_declaration_leads_and_one_that_decided_is_high_risk():
    assert queue() == queue(order="risk") == ["contested", "signed", "tagged", "unscored", "high", "low", "blank"]
    assert queue(order="uncertainty")[:4] == ["contested", "blank", "low", "high"]
    assert queue(order="oldest") == BY_AGE == queue(view="all")[::-1]


def test_filters_by_basis_leaning_and_declaration():
    assert queue(basis="credentials") == ["signed"] and queue(leaning="genuine") == ["contested", "low"]
    assert queue(declares_ai=False) == ["high", "low", "blank"]
    assert queue(declares_ai=True, verdict="inconclusive") == ["contested"]


def test_a_real_verdict_takes_the_place_of_none(tmp_path, cases):
    judged = make_case(tmp_path, "blank", "likely_fake", 0.9, model="able")
    assert make_case(tmp_path, "blank", "not_assessed", None) == cases["blank"]
    assert [entry.case_id for entry in list_files(Query(search="blank"))[0]] == [judged]


def test_lists_say_what_decided_and_a_blind_one_does_not(cases):
    entries, total = list_files(Query(order="oldest"))
    seen, blind = (render("queue", entries=entries, total=total, offset=0, current=1, blind=b) for b in (False, True))
    with media_path(get_case(cases["signed"]).analysis.sha256).open("rb") as file:
        number = submissions.submit(file, "signed", "made", "app")
    submissions.finish(submissions.get_submission(number), status="done", case_id=cases["signed"])
    words = wording.short_verdict("likely_fake", "credentials", None, True)
    assert words != wording.short_verdict("likely_fake", "model", None, False)
    assert words in seen and words in render("batch", submissions=submissions.latest_submissions(1), waiting=0)
    assert "AI" not in blind and "tag " not in blind and "0.02" not in blind
    assert add_review(cases["signed"], decision("Ana")).basis == "credentials"


def test_a_blind_review_ignores_every_filter_and_order_by_outcome():
    with gr.Blocks():
        filters = Filters()
    chosen = dict(zip(filters.of_outcome, ("inconclusive", "declaration", "genuine", "yes"), strict=True))
    values = defaultdict(str, chosen | {filters.view: "queue", filters.order: "risk"})
    for blind, names in ((False, ["contested"]), (True, BY_AGE)):
        query = filters.query(values | {filters.blind: blind}, SimpleNamespace(request=None))
        assert [entry.name for entry in list_files(query)[0]] == names


def test_erasing_closes_the_file_s_sessions_without_knowing_the_app(cases):
    hashes = [get_case(cases[name]).analysis.sha256 for name in ("low", "high")]
    sessions = [Session(media_path(sha256), "made", "clip", sha256) for sha256 in hashes]
    erase_case(cases["low"])
    assert [session.closed for session in sessions] == [True, False]
    check = "import sys, dashboard.server.erasing; sys.exit('dashboard.app' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
