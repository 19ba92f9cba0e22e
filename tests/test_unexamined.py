"""What went unexamined is never cleared, even by a model that would clear everything."""

import numpy as np
import pytest
import soundfile
from made_declarations import GENERATED, Authority, action, add_png_text, sign
from made_media import CORPUS, astronaut, convert, hopper, needs_corpus, speech, write_image, write_video
from made_readings import model_that_says
from test_competence import blurred, cartoon

import detector
from dashboard.cli.scan import describe
from dashboard.rendering.templating import verdict_card
from detector.live import Live
from detector.media.probe import probe
from detector.models.model import Model
from detector.scorers.registry import load_scorer
from detector.signals import decoding
from trainer.publishing.ensemble import save_ensemble


@pytest.fixture(scope="module")
def lenient(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNSEAM_HOME", str(tmp_path_factory.mktemp("home")))
        yield model_that_says("lenient", -3)


def assert_withheld(analysis, note):
    assert analysis.score < analysis.thresholds.lower
    assert (analysis.verdict, analysis.leaning) == ("inconclusive", None) and note in " ".join(analysis.notes)


def test_a_face_whose_sound_cannot_be_decoded(lenient, tmp_path):
    whole = write_video(tmp_path / "a.mkv", [hopper()] * 4, 3, sound=speech()[:24_000])
    assert detector.analyze(whole, model=lenient).verdict == "little_evidence"
    (damaged := tmp_path / "b.mkv").write_bytes(whole.read_bytes().replace(b"A_AAC", b"A_XYZ"))
    assert_withheld(detector.analyze(damaged, model=lenient), "sound track could not be decoded")


def test_a_recording_that_is_cut_off(lenient, tmp_path):
    soundfile.write(whole := tmp_path / "a.flac", speech()[:96_000], 16_000)
    (cut := tmp_path / "b.flac").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    assert_withheld(detector.analyze(cut, model=lenient), "Only the first")


def test_a_large_blurred_face_beside_a_sharp_one(lenient, tmp_path):
    analysis = detector.analyze(write_image(tmp_path / "a.png", np.hstack([hopper(), blurred()])), model=lenient)
    assert_withheld(analysis, "1 of the faces could not be examined")


def test_faces_past_the_limit(lenient, tmp_path, monkeypatch):
    monkeypatch.setattr("detector.faces.tracking.MAX_FACES_PER_FRAME", 1)
    analysis = detector.analyze(write_image(tmp_path / "a.png", np.hstack([hopper()] * 2)), model=lenient)
    assert_withheld(analysis, "largest faces of a frame")


def test_a_drawing_judged_by_an_ensemble_that_decodes_it_once(lenient, tmp_path, monkeypatch):
    save_ensemble("pair", [lenient, model_that_says("second", -3)])
    model_that_says("lenient-pair", -3, "pair")
    assert (
        detector.analyze(write_image(tmp_path / "a.png", hopper()), model="lenient-pair").verdict == "little_evidence"
    )
    decoded, read_image = [], decoding.read_image
    monkeypatch.setattr(decoding, "read_image", lambda path: decoded.append(path) or read_image(path))
    assert_withheld(detector.analyze(write_image(tmp_path / "b.png", cartoon()), model="lenient-pair"), "drawing")
    assert len(decoded) == 1


def test_a_blurred_face_on_camera(lenient):
    live = Live(load_scorer(lenient))
    for tick in range(3):
        live.see(tick / 3, blurred())
    live._faces[-1][1].result()
    shown = live.snapshot()
    assert (shown.verdict, shown.signals["face"].reason) == ("not_assessed", "face too blurred") and shown.notes


def test_reading_the_contents_runs_no_model(tmp_path, monkeypatch):
    wanted = load_scorer("default").wants("video")
    monkeypatch.delattr(Model, "encode_faces")
    contents = decoding.read_contents(probe(write_video(tmp_path / "a.mp4", [hopper()] * 4, 3)), wanted)
    assert [len(person.crops) for person in contents.people[wanted.faces[0]]] == [4]


def test_each_picture_of_a_collage_and_each_end_of_a_wide_one_is_read(tmp_path):
    tiles = [picture[:256, :256] for picture in (hopper()[50:, 70:], astronaut()[:, 90:], astronaut()[250:, :256])]
    screen = np.full((400, 1000, 3), 250, np.uint8)
    screen[90:346, 40:296], screen[90:346, 600:856] = tiles[:2]
    pictures = detector.analyze(write_image(tmp_path / "a.png", screen)).pictures
    assert np.allclose(
        sorted((p.left, p.top, p.width, p.height) for p in pictures), [(40, 90, 256, 256), (600, 90, 256, 256)], atol=6
    )
    for picture in pictures:
        alone = detector.analyze(write_image(tmp_path / "b.png", tiles[picture.left > 300])).signals["image"]
        assert picture.score == pytest.approx(alone.score, abs=0.12)
    (wide,) = detector.analyze(write_image(tmp_path / "c.png", astronaut()[100:260])).pictures
    edges = sorted((view.x - view.side / 2, view.x + view.side / 2) for view in wide.views)
    assert edges[0][0] <= 0 and edges[-1][1] >= wide.width - 1 and len(edges) >= 3


def test_channels_that_differ_are_judged_apart(tmp_path):
    left, right = speech()[:48_000], speech()[::-1][:48_000]
    scores = []
    for number, channels in enumerate([[left], [left, 0.5 * left], [right, left]]):
        soundfile.write(file := tmp_path / f"{number}.wav", np.stack(channels, 1), 16_000)
        readings = load_scorer("default").read_file(probe(file))
        scores.append({s.channel: s.readings[0].logit for s in readings.subjects if s.readings})
    assert scores[1] == pytest.approx(scores[0], abs=0.02) and scores[2][1] == pytest.approx(scores[0][None], abs=0.02)


@pytest.mark.parametrize("turn", ["transpose=1", "hflip,vflip"])
def test_a_turned_face_is_found_the_right_way_up(tmp_path, turn):
    upright = write_image(tmp_path / "a.png", hopper())
    scores = [
        detector.analyze(f).signals["face"].score
        for f in (upright, convert(upright, tmp_path / "b.png", f"-vf {turn}"))
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.1)


def test_a_generator_s_tag_is_named_and_not_cleared(lenient, tmp_path):
    add_png_text(
        file := write_image(tmp_path / "a.png", hopper()), "parameters", "a\nSteps: 20, Sampler: Euler, Seed: 1"
    )
    analysis = detector.analyze(file, model=lenient)
    assert (analysis.verdict, analysis.basis) == ("inconclusive", "declaration")
    assert all("says it was made with AI" in text for text in (describe(analysis), verdict_card(analysis, None, "a")))


def test_a_trusted_signature_decides_whatever_the_score(lenient, tmp_path, monkeypatch):
    monkeypatch.setenv("UNSEAM_TRUST", str((authority := Authority("Acme")).trust_in(tmp_path / "trust")))
    signed = tmp_path / "b.jpg"
    sign(write_image(tmp_path / "a.jpg", hopper()), signed, authority.signer(), action("created", GENERATED))
    record = (analysis := detector.analyze(signed, model=lenient)).to_record()
    assert (record["verdict"], record["basis"]) == ("likely_fake", "credentials") and record["score"] < 0.1
    assert "Made with AI: signed by Acme" in describe(analysis)


@needs_corpus
def test_credentials_that_fail_their_check(lenient):
    analysis = detector.analyze(CORPUS / "formats" / "c2pa" / "tampered_data.jpg", model=lenient)
    assert analysis.verdict == "inconclusive" and "changed after it was signed" in describe(analysis)
