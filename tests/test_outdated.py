"""A stored case outlives its model and its scoring code, and is never passed off as today's."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from browsing import chromium, needs_chromium, open_tab, running_app
from fastapi.testclient import TestClient
from made_cases import DECLARES_AI, decision, made_analysis, make_case
from made_media import hopper, write_image
from playwright.sync_api import expect

from dashboard.api import build_api
from dashboard.exports.report import Report
from dashboard.panels import attention
from dashboard.panels.inspection import MODEL_GONE, Inspection
from detector.analysis import SIGNALS, ModelStamp, Signal, Window
from detector.cases.analysing import stored_analysis
from detector.cases.listing import Query, list_files
from detector.cases.outdated import why_outdated
from detector.cases.reviews import add_review, history
from detector.cases.store import get_case, save_case
from detector.jobs.intake import Intake
from detector.jobs.runner import JobRunner
from detector.jobs.scanning import Scan
from detector.models.card import Result
from detector.models.registry import find_checkpoint, promote
from detector.provenance import Provenance

SMALL_MODEL = Path(__file__).parent / "data" / "stored" / "home" / "models" / "finished"
REPLACED = ModelStamp(name="small", sha256="what it was before")
ROC_HEADING = "from sources it never saw</h2>"


@pytest.fixture(autouse=True)
def checkpoint(own_home):
    shutil.copytree(SMALL_MODEL, own_home / "models" / "small")
    promote("small")
    return find_checkpoint("small")


@pytest.fixture
def photo(tmp_path):
    return write_image(tmp_path / "photo.jpg", hopper())


def of_picture(path, model, **more):
    signals = dict.fromkeys(SIGNALS, Signal(reason="no sound track")) | {"image": Signal(score=0.5)}
    return made_analysis(path, model=model, kind="image", duration_s=None, signals=signals, **more)


def listed_cases():
    return [entry.case_id for entry in list_files(Query())[0]]


def is_reused(analysis):
    """By the store and by a resumed scan, which must agree."""
    reused = stored_analysis(Path(analysis.path), analysis.sha256, "photo", "small", "app") == analysis
    assert {Scan("small", analysis.model, save=save).would_repeat(analysis) for save in (True, False)} == {reused}
    return reused


def test_a_repeat_after_an_upgrade_is_a_new_case(photo, checkpoint):
    before, now = of_picture(photo, checkpoint.stamp, scoring_version="earlier"), of_picture(photo, checkpoint.stamp)
    old = save_case(before, "photo", "app", 1)
    assert not is_reused(before) and "another version" in why_outdated(before)
    new = save_case(now, "photo", "app", 1)
    assert is_reused(now) and why_outdated(now) is None
    assert listed_cases() == [new] != [old] and get_case(old).analysis.scoring_version == "earlier"


def test_a_verdict_without_the_trust_lists_lasts_until_they_arrive(photo, checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("UNSEAM_TRUST", str(tmp_path))
    unchecked, checked = (
        of_picture(photo, checkpoint.stamp, provenance=Provenance(status="valid", trust_lists_missing=missing))
        for missing in (True, False)
    )
    old = save_case(unchecked, "photo", "app", 1)
    assert is_reused(unchecked)
    (tmp_path / "anchors.pem").write_text("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    assert not is_reused(unchecked) and "trust lists" in why_outdated(unchecked)
    assert [save_case(checked, "photo", "app", 1)] == listed_cases() != [old] and is_reused(checked)


def test_analysing_again_neither_dequeues_a_file_nor_reopens_it(tmp_path):
    make_case(tmp_path, "waiting")
    add_review(make_case(tmp_path, "settled"), decision("Ana"))
    make_case(tmp_path, "unqueued", "little_evidence")
    verdicts = {"waiting": "little_evidence", "settled": "likely_fake", "unqueued": "likely_fake"}
    again = [make_case(tmp_path, *outcome, model="new", origin="reanalysis") for outcome in verdicts.items()]
    assert listed_cases() == again[::-1]
    assert [get_case(case).status for case in again] == ["waiting", "settled", "waiting"]


def test_no_other_model_is_asked_to_explain_a_case(photo, checkpoint):
    inspection, spoken = Inspection(photo, "small", "photo"), {"voice_windows": [Window(start_s=0, end_s=2, score=0.5)]}
    for stamp, obstacle in ((checkpoint.stamp, None), (REPLACED, MODEL_GONE)):
        inspection.analysis = made_analysis(photo, model=stamp, **spoken)
        assert inspection.obstacle(attention.PANEL) == obstacle


@pytest.mark.parametrize("stamp", [REPLACED, ModelStamp(name="removed", sha256="removed")], ids=["replaced", "removed"])
def test_a_report_outlives_its_model(photo, stamp):
    case, client = save_case(of_picture(photo, stamp), "photo", "app", 1), TestClient(build_api())
    add_review(case, decision("Ana", sound=None, note="A plain portrait."))
    report = client.get(f"/cases/{case}/report")
    assert report.status_code == 200 and "replaced or removed" in client.get(f"/cases/{case}").json()["outdated"]
    for kept in ("A plain portrait.", stamp.sha256, 'data-panel="error_levels"', MODEL_GONE, "Analyse again"):
        assert kept in report.text
    for left_out in ("Where the model looked", ROC_HEADING, "measurement failed", "have not been measured"):
        assert left_out not in report.text


def report_without_jobs(analysis):
    (inspection := Inspection(Path(analysis.path), analysis.model.name, "photo")).analysis = analysis
    return Report(inspection, analysis, inspection.checkpoint(), [], {}).html()


@pytest.mark.parametrize(
    ("verdict", "basis", "words"),
    [
        ("likely_fake", "credentials", "what the signer declared"),
        ("inconclusive", "credentials", "no longer match"),
        ("likely_fake", "declaration", "Anyone can add"),
    ],
)
def test_a_report_does_not_call_a_declaration_the_model_s_estimate(photo, verdict, basis, words):
    html = report_without_jobs(of_picture(photo, "made", verdict=verdict, basis=basis, provenance=DECLARES_AI))
    limits = html.split('<section class="limits">')[1].split("</section>")[0]
    assert words in limits and "a model's estimate" not in limits


@pytest.mark.parametrize("role", ["test", "holdout"])
def test_a_report_has_a_roc_curve_only_from_unseen_sources(photo, checkpoint, monkeypatch, role):
    result = Result(title="Pictures", kind="image", signal=None, role=role, genuine=2, fake=2)
    monkeypatch.setattr("dashboard.exports.report.error_rates", lambda *_: result)
    scores = pd.read_parquet(checkpoint.folder / "scores.parquet")
    monkeypatch.setattr("trainer.evaluation.scores.stored_scores", lambda _: scores)
    html = report_without_jobs(of_picture(photo, checkpoint.stamp))
    assert (f"2 genuine and 2 fake pictures {ROC_HEADING}" in html) == (ROC_HEADING in html) == (role == "test")


def test_the_api_analyses_a_stored_file_again(photo, checkpoint, monkeypatch):
    old, client = save_case(of_picture(photo, REPLACED), "photo", "app", 1), TestClient(build_api())
    review = add_review(old, decision("Ana", sound=None))
    intake = Intake(runner := JobRunner())
    monkeypatch.setattr("dashboard.api.analyses.intake", lambda: intake)
    try:
        record = client.post(f"/cases/{old}/analyses").json()
    finally:
        intake.close()
        runner.close()
    assert record["model"]["sha256"] == checkpoint.sha256 and listed_cases() == [record["case"]] != [old]
    assert get_case(old).analysis.model == REPLACED and history(record["sha256"]) == [review]
    assert client.post("/cases/99/analyses").status_code == 404
    assert client.post(f"/cases/{old}/analyses", data={"model": "absent"}).status_code == 422


@needs_chromium
@pytest.mark.slow
def test_the_review_tab_shows_it_and_analyses_it_again(photo):
    old = save_case(of_picture(photo, REPLACED, basis="declaration", provenance=DECLARES_AI), "photo", "app", 1)
    with running_app("serve") as (address, _), chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        open_tab(page, "Review")
        expect(page.locator("#outdated")).to_contain_text("replaced or removed")
        expect(page.locator("#review-heatmap")).to_contain_text(MODEL_GONE)
        page.get_by_label("Blind").check()
        expect(page.locator("#review-card")).to_contain_text("Blind review")
        open_tab(page, "File")
        expect(page.locator("[data-panel=provenance]:visible")).to_contain_text("this review is blind")
        page.get_by_label("Blind").uncheck()
        page.get_by_label("Note", exact=True).fill("Half written")
        page.get_by_role("button", name="Analyse again").click()
        expect(page.locator("#review-heatmap img.frame")).to_be_visible()
        expect(page.locator("#outdated")).to_be_hidden()
        expect(page.get_by_label("Note", exact=True)).to_have_value("Half written")
        (new,) = listed_cases()
        expect(page.locator("#queue [aria-current=true]")).to_have_attribute("data-case", str(new))
    assert new != old
