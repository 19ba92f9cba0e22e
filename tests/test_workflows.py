"""The researcher's and the reviewer's whole paths, in a browser."""

import re
import shutil

import httpx
import pytest
from browsing import choose, chromium, needs_chromium, open_tab, running_app, upload
from made_datasets import write_recordings
from made_media import EXAMPLES
from playwright.sync_api import expect

from detector.models.registry import active_model
from trainer.runs.run import Run

pytestmark = [needs_chromium, pytest.mark.usefixtures("own_home")]


@pytest.fixture
def page():
    with chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 1366, "height": 768}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name).click()


@pytest.mark.slow
def test_a_run_outlives_the_app_and_its_model_scores_a_file(page, tmp_path, monkeypatch, request):
    monkeypatch.setenv("UNSEAM_DATA_ROOTS", str(tmp_path))
    data, run = write_recordings(tmp_path / "voices", 24), Run("mine")
    request.addfinalizer(run.stop)
    with running_app() as (address, _):
        page.goto(address)
        open_tab(page, "Train")
        page.get_by_label("Dataset", exact=True).fill(str(data))
        page.keyboard.press("Enter")
        expect(page.locator("#audit")).to_contain_text("24 files")
        choose(page, "Recipe", "lfcc-bilstm")
        expect(page.get_by_text("LFCCs, a two-way LSTM")).to_be_visible()
        page.get_by_label("epochs", exact=True).fill("25")
        page.get_by_label("Name", exact=True).fill("mine")
        press(page, "Start")
        points = "document.querySelector('#curve-loss .scatterlayer .js-line')?.getAttribute('d')"
        first = page.wait_for_function(points, timeout=120_000).json_value()
        page.wait_for_function(f"(before) => {points} != before", arg=first, timeout=120_000)
        run.state().process().suspend()  # Or a fast machine would finish before the app is back.
    with running_app() as (address, _):
        page.goto(address)
        open_tab(page, "Train")
        expect(page.locator(".run")).to_have_attribute("data-status", "running")
        run.state().process().resume()
        expect(page.locator("#result-roc .js-plotly-plot")).to_be_visible()
        press(page, "Use this model")
        expect(page.get_by_role("button", name="Back to default")).to_be_visible()
        open_tab(page, "Inspect")
        expect(page.get_by_label("Model", exact=True)).to_have_value("mine")
        expect(upload(page, data / "fake" / "0.wav")).to_contain_text(
            re.compile("model mine.*not been calibrated", re.S)
        )
        expect(page.locator("#plot-attention image")).to_be_visible()
        press(page, "Compare all")
        expect(page.locator("[data-model=lfcc-bilstm] polyline")).to_be_visible()
        expect(page.locator(".opinion[data-ready=yes] .short-verdict")).to_have_count(5)


def test_from_upload_to_flag_review_dashboard_retraining_and_promotion(page, tmp_path):
    name = "<img src=x onerror=alert(1)>${7*7}{{7*7}}.jpg"
    with running_app() as (address, _), httpx.Client(base_url=f"{address}/v1", timeout=200, trust_env=False) as api:
        page.goto(address)
        upload(page, shutil.copy(EXAMPLES / "forged-photo.jpg", tmp_path / "forged.jpg"))
        press(page, "Flag for review")
        page.get_by_placeholder("What should the reviewer").fill(name)
        press(page, "Send to review")
        expect(page.get_by_text("It is in the review queue")).to_be_visible()

        open_tab(page, "Models")
        press(page, "Learn from reviews")
        expect(page.locator("#learning")).to_contain_text("too few settled reviews")

        open_tab(page, "Review")
        expect(page.locator("#history")).to_contain_text(name)
        page.get_by_label("Your name").fill("Ana")
        page.get_by_label("Blind").check()
        expect(page.locator("#review-card")).to_contain_text("Blind review")
        expect(page.locator(".tag:visible, .verdict:visible, #review-heatmap:visible")).to_have_count(0)
        page.locator("#review-card").click()
        page.keyboard.press("2")
        expect(page.locator("#picture").get_by_label("Manipulated")).to_be_checked()
        page.keyboard.press("Enter")
        expect(page.locator("#saved")).to_contain_text(re.compile("forged.jpg: settled.*The model said", re.S))
        expect(page.locator("#review-card")).to_contain_text("Nothing to review")

        open_tab(page, "Batch")
        (write_recordings(tmp_path / "inbox", 36, 1.2) / "letter.wav").write_text("Dear editor")
        page.locator("#folder input[type=file]").set_input_files(tmp_path / "inbox")
        expect(page.locator("#batch [data-status=done]")).to_have_count(36)
        expect(page.locator("#batch [data-status=unreadable]")).to_contain_text("not a video")
        for file in (tmp_path / "inbox").glob("*/*.wav"):
            case = api.post("/analyses", files={"file": file.read_bytes()}).json()["case"]
            finding = "manipulated" if file.parent.name == "fake" else "genuine"
            api.post(f"/cases/{case}/reviews", json={"reviewer": "Ben", "sound": finding}).raise_for_status()

        with running_app("dashboard") as (dashboard, _):
            page.goto(f"{dashboard}/operations")
            expect(page.get_by_test_id("stMetric").first).to_contain_text("37")
            page.get_by_role("link", name="Agreement").click()
            expect(page.get_by_text("Reviewers' decisions against")).to_be_visible()

        page.goto(address)
        open_tab(page, "Models")
        press(page, "Learn from reviews")
        expect(page.locator(".challenger table")).to_contain_text(re.compile("default.*reviews-", re.S))
        assert active_model() == "default"
        press(page, "Promote the challenger")
        expect(page.locator("#active")).to_contain_text("reviews-")
        record = api.post("/analyses", files={"file": file.read_bytes()}).json()
        assert record["model"]["name"] == active_model() != "default"
        press(page, "Back to default")
        expect(page.locator("#active")).to_contain_text("Active model: default")
