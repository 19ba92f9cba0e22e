"""What strangers wrote stays text wherever it is shown: names, tags, notes and a manifest's cells."""

import json
import shutil
from pathlib import Path

import httpx
import pytest
from browsing import chromium, needs_chromium, open_tab, running_app, wait_for_evidence
from made_cases import decision, make_case
from made_datasets import write_recordings
from made_media import hopper, write_image
from PIL import ExifTags, Image
from playwright.sync_api import expect

from dashboard.cli import complain
from dashboard.rendering.chart_figures import chart_figure
from dashboard.rendering.templating import render
from detector.cases.listing import Query, list_files
from detector.cases.reviews import add_review, flag_case, history
from detector.cases.store import get_case
from trainer.evaluation.charts import Chart
from trainer.evaluation.results import KIND_TITLES
from trainer.evaluation.scores import SCORES_FILE, stored_scores

STORED_HOME = Path(__file__).parent / "data" / "stored" / "home"
MARKUP = "\"'><img class=planted src=planted>![](planted)${window.planted=1}{{7*7}}"


def test_the_queue_and_the_history_escape_it(own_home, tmp_path):
    flag_case(case := make_case(tmp_path, MARKUP), MARKUP, MARKUP)
    review = add_review(case, decision(MARKUP, note=MARKUP))
    for html in (
        render("queue", entries=list_files(Query())[0], total=1, offset=0, current=case, blind=False),
        render("history", history=history(review.sha256)),
        render("saved", review=review, case=get_case(case)),
    ):
        assert "&lt;img" in html and "<img" not in html


def test_a_chart_and_the_terminal_escape_it(capsys):
    assert "<img" not in json.dumps(chart_figure(Chart(MARKUP, "", "", {MARKUP: ([0], [0])})).to_dict())
    complain("\x1b[2Jclip.mp4")
    assert capsys.readouterr().err == "unseam: \\x1b[2Jclip.mp4\n"


@pytest.fixture
def page():
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert not [url for url in requests if url.endswith("/planted")]


def expect_as_text(page, selector):
    expect(page.locator(selector).first).to_contain_text(MARKUP)
    assert not page.locator(".planted").count() and not page.evaluate("window.planted")


@needs_chromium
@pytest.mark.slow
def test_in_every_tab_of_the_app_and_in_its_report(own_home, tmp_path, page):
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = MARKUP
    photo = write_image(tmp_path / "a.jpg", hopper(), exif=exif)
    data = write_recordings(own_home / "datasets" / "made", 4)
    (data / "manifest.csv").write_text('path,label\nreal/0.wav,"{}"\n'.format(MARKUP.replace('"', '""')))
    with running_app("serve") as (address, _), httpx.Client(base_url=f"{address}/v1", trust_env=False) as client:
        head = f'--x\r\nContent-Disposition: form-data; name="file"; filename={json.dumps(MARKUP)}\r\n\r\n'
        body, kind = head.encode() + photo.read_bytes() + b"\r\n--x--\r\n", "multipart/form-data; boundary=x"
        case = client.post("/analyses", content=body, headers={"Content-Type": kind}, timeout=200).json()["case"]
        client.post(f"/cases/{case}/flags", json={"by": MARKUP, "note": MARKUP}).raise_for_status()
        page.goto(address)
        open_tab(page, "Batch")
        expect_as_text(page, "#batch")
        page.locator("#batch [data-case]").click()
        for selector in ("#queue", "#review-card", "#history"):
            expect_as_text(page, selector)
        wait_for_evidence(page)
        page.get_by_role("tab", name="File").click()
        expect_as_text(page, "[data-panel=file]:visible")
        open_tab(page, "Train")
        page.get_by_label("Dataset").fill(str(data))
        page.get_by_label("Dataset").press("Enter")
        expect(page.locator("#audit")).to_contain_text("<img class=planted")
        page.goto(f"{address}/v1/cases/{case}/report")
        expect_as_text(page, "body")


@needs_chromium
@pytest.mark.slow
def test_in_the_dashboard(own_home, page):
    model = shutil.copytree(STORED_HOME, own_home) / "models" / "finished"
    (own_home / "accounts.json").unlink()
    scores = stored_scores(model).assign(**dict.fromkeys(["file", "dataset", "method", MARKUP], MARKUP))
    scores.to_parquet(model / SCORES_FILE)
    with running_app("dashboard") as (address, _):
        page.goto(f"{address}/slices")
        page.get_by_text(KIND_TITLES["image"], exact=True).click()
        expect_as_text(page, "[data-testid=stDataFrame]")
        page.get_by_label("Slice by").click()
        expect_as_text(page, "[role=option]:last-child")
