import zipfile

import numpy as np
import pytest
from browsing import chromium, needs_chromium
from made_media import EXAMPLES, astronaut, hopper, speech, texture, write_image, write_video
from PIL import ExifTags, Image
from planted import tracked
from playwright.sync_api import expect

import detector
from dashboard.exports.annotated import BAR_PX, is_annotated, write_annotated_video
from dashboard.exports.keyframes import write_keyframes
from dashboard.panels import PANELS
from detector import __version__
from detector.media.sound import SAMPLE_RATE, read_sound
from detector.media.video import frame_at

SCRIPT = "</script><img src=x onerror=alert(1)>"


@needs_chromium
@pytest.mark.slow
def test_a_report_holds_every_panel_and_loads_nothing(unseam, tmp_path, example_video):
    finished = unseam("report", example_video.path, "--out", tmp_path / "report.html")
    assert finished.returncode == 0, finished.stderr
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.locator(".scatterlayer path").first).to_be_attached()
        text = page.inner_text("body")
    assert [url for url in requests[1:] if not url.startswith(("data:", "blob:"))] == []
    for expected in (example_video.sha256, example_video.model.sha256, __version__, *(panel.title for panel in PANELS)):
        assert expected in text
    assert "measurement failed" not in text and str(EXAMPLES) not in text


def test_a_report_keeps_tags_as_text_and_leaves_locations_out(unseam, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = SCRIPT
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = b"the safe house"
    photo, out = write_image(tmp_path / "a.jpg", hopper(), exif=exif), tmp_path / "report.html"
    assert unseam("report", photo, "--out", out, "--stability", "--original", EXAMPLES / "photo.jpg").returncode == 0
    html = out.read_text(encoding="utf-8")
    assert SCRIPT not in html and "&lt;img src=x" in html
    assert "GPSAreaInformation" in html and "safe house" not in html
    assert "Scores run from" in html and "Claimed original" in html


def test_a_report_never_replaces_its_input_and_names_an_unreadable_one(unseam, tmp_path):
    (letter := tmp_path / "letter.mp4").write_text("Dear editor")
    assert unseam("report", letter, "--out", letter).returncode == 2 and letter.read_text() == "Dear editor"
    finished = unseam("report", letter, "--out", tmp_path / "report.html")
    assert finished.returncode == 1 and "not a video" in finished.stderr and not (tmp_path / "report.html").exists()


def test_keyframes_show_each_shot_at_full_size(tmp_path):
    shots = [hopper(), texture(400, 400), astronaut()]
    write_keyframes(tracked(write_video(tmp_path / "a.mp4", np.repeat(shots, 10, axis=0), 10)), tmp_path / "frames.zip")
    with zipfile.ZipFile(tmp_path / "frames.zip") as archive:
        frames = [np.asarray(Image.open(archive.open(name)), float) for name in archive.namelist()]
    assert all(min(np.abs(frame - shot).mean() for frame in frames) < 8 for shot in shots)


def test_an_annotated_portrait_video_stays_upright_and_keeps_its_sound(tmp_path):
    upright, sound = np.pad(hopper(), ((160, 160), (40, 40), (0, 0)), "edge"), speech()[: 2 * SAMPLE_RATE]
    phone = write_video(tmp_path / "phone.mov", [np.rot90(upright, -1)] * 20, 10, sound=sound, rotation=90)
    write_annotated_video(detector.analyze(phone), "default", tmp_path / "annotated.mp4")
    frame = frame_at(tmp_path / "annotated.mp4", 1).pixels()
    assert (
        frame.shape == (720 + BAR_PX, 480, 3) and is_annotated(tmp_path / "annotated.mp4") and not is_annotated(phone)
    )
    change = np.abs(frame[:720].astype(float) - upright).mean(-1)
    assert np.median(change) < 6 and (change > 100).sum() > 300  # The same picture, with a box on it.
    assert np.corrcoef(read_sound(tmp_path / "annotated.mp4")[: len(sound)], sound)[0, 1] == pytest.approx(1, abs=0.1)
