import numpy as np
import pytest
from made_datasets import write_recordings
from made_media import astronaut, hopper, speech, write_image, write_video

from detector.faces.tracking import find_faces
from detector.media.probe import probe
from detector.models.registry import find_checkpoint
from trainer.data.forwarding import forwarded
from trainer.data.sample import Sample
from trainer.data.traits import typology_angle, with_traits
from trainer.evaluation.metrics import calibration_error
from trainer.evaluation.scores import stored_scores
from trainer.runs.execution import YARDSTICK_FILE, execute
from trainer.runs.run import Run


def test_it_leaves_whole_sources_out_and_the_test_files_unread(tmp_path, own_home):
    write_recordings(tmp_path, 60, seconds=1.2)
    rows = [f"{label}/{n}.wav,{label},source{n // 5},{n},en" for label in ("real", "fake") for n in range(30)]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,label,dataset,group,language", *rows]))
    execute(run := Run.create("trial", "lfcc-bilstm", tmp_path, {"epochs": 2}, yardstick=True))
    checkpoint = find_checkpoint("trial")
    scores = stored_scores(checkpoint.folder)
    assert set(scores["role"]) == {"validation", "validation, forwarded"}
    assert not set(scores["dataset"]) & {source.name for source in checkpoint.card.sources}
    clean, passed_on = (run.folder / YARDSTICK_FILE).read_text(encoding="utf-8").split("forwarded copies")
    assert "Speech: sources with both classes" in clean and "Speech: source" in passed_on


def test_forwarded_copies_are_smaller_and_keep_their_label_and_sound(tmp_path):
    photo = write_image(tmp_path / "a.png", hopper())
    clip = write_video(tmp_path / "a.mp4", [hopper()] * 10, 10, sound=speech()[:16_000])
    samples = [Sample(path, kind, True, True, None, "made", "a") for path, kind in ((photo, "faces"), (clip, "video"))]
    copies = list(forwarded(samples).values())
    assert [probe(copy.path).shorter_side_px for copy in copies] == [200, 360]
    assert probe(copies[1].path).has_sound and all(copy.fake for copy in copies)
    before, after = (dict(sample.extras) for sample in with_traits([samples[0], copies[0]]))
    assert before["compression"] == "light" != after["compression"] and before["face size"] != after["face size"]


def test_darker_skin_has_a_lower_angle():
    face = find_faces(astronaut())[0]
    assert typology_angle(astronaut(), face) > 41 > 10 > typology_angle(astronaut() // 2, face)


def test_calibration_error_is_small_only_for_true_probabilities():
    scores = np.random.default_rng(0).random(20_000)
    labels = np.random.default_rng(1).random(20_000) < scores
    assert calibration_error(labels, scores) < 0.01
    assert calibration_error(labels, np.round(scores)) == pytest.approx(0.25, abs=0.01)
