import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from made_media import (
    CORPUS,
    astronaut,
    hopper,
    moved,
    needs_corpus,
    speech,
    texture,
    write_image,
    write_sound,
    write_video,
)

import detector
from detector.faces.tracking import find_faces
from trainer.augment.self_blend import self_blend
from trainer.augment.speech import degrade_speech
from trainer.data.faces import Region, load_face_clips
from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles
from trainer.loop import Schedule, Task, fit


def forged(pixels, seed):
    return self_blend(Region(pixels, find_faces(pixels)[0].landmarks[:, :2]), np.random.default_rng(seed))


@pytest.fixture(scope="module")
def tiny_dataset(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("data"), ["path,label,group"]
    for index in range(4):
        portrait, sound = moved((hopper(), astronaut())[index % 2], right=index), speech()[index * 24_000 :][:24_000]
        files = {
            "real": (portrait, portrait[:200, :200], sound),
            "fake": (forged(portrait, index)[0], texture(seed=index), np.round(sound * 8) / 8),
        }
        for label, (frame, picture, samples) in files.items():
            write_video(folder / f"{label}{index}.mp4", [frame] * 12, 5)
            write_image(folder / f"{label}{index}.png", picture)
            write_sound(folder / f"{label}{index}.wav", samples)
            rows += [f"{label}{index}.{suffix},{label},group{index}" for suffix in ("mp4", "png", "wav")]
    (folder / "manifest.csv").write_text("\n".join([*rows, "missing.wav,real,group0"]))
    return folder


def test_a_tiny_run_gives_a_model_that_scores_but_does_not_accuse(unseam, tiny_dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("UNSEAM_HOME", str(tmp_path))
    settings = ["epochs=1", "face_steps=3", "face_pairs=2", "attention_steps=2", "folds=2"]
    finished = unseam("train", "default", "--data", tiny_dataset, "--name", "tiny", *(f"--set={s}" for s in settings))
    assert finished.returncode == 0, finished.stderr
    assert "Skipped 1 files" in finished.stderr
    genuine, fake = (detector.analyze(tiny_dataset / name, model="tiny") for name in ("real0.png", "fake0.png"))
    assert fake.signals["image"].score > genuine.signals["image"].score
    assert fake.verdict == "inconclusive"
    results = json.loads(unseam("evaluate", "--data", tiny_dataset, "--model", "tiny", "--json").stdout)["results"]
    assert {result["role"] for result in results} == {"trained on"}
    assert next(result for result in results if result["title"] == "Speech")["auc"]["value"] > 0.9


def test_an_unknown_setting_is_named(unseam, tiny_dataset):
    finished = unseam("train", "default", "--data", tiny_dataset, "--set", "epoch=1")
    assert finished.returncode == 2 and "Setting epoch" in finished.stderr


class Line(Task):
    def __init__(self, fail_at=None):
        super().__init__()
        self.slope, self.fail_at, self.seen = torch.nn.Parameter(torch.zeros(())), fail_at, []

    def parameter_groups(self):
        return [{"params": [self.slope], "lr": 0.2}]

    def batch(self, step):
        if step == self.fail_at:
            raise OSError("the disk went away")
        self.seen.append(step)
        return torch.tensor(1.0 + step % 3)

    def loss(self, batch):
        return (self.slope * batch - 2 * batch) ** 2


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    unbroken, resumed, schedule = Line(), Line(), Schedule(epochs=4, steps_per_epoch=15)
    fit(unbroken, schedule, tmp_path / "unbroken")
    with pytest.raises(OSError, match="went away"):
        fit(Line(fail_at=35), schedule, tmp_path / "broken")
    fit(resumed, schedule, tmp_path / "broken")
    assert resumed.seen[-30:] == list(range(30, 60)) and len(resumed.seen) < 60
    assert resumed.slope.item() == pytest.approx(unbroken.slope.item()) == pytest.approx(2, abs=0.2)


def test_a_self_blend_changes_only_what_its_mask_covers():
    picture, mask = forged(hopper(), seed=3)
    change = np.abs(picture.astype(int) - hopper()).max(-1)
    assert change[mask == 0].max() == 0 and change[mask > 0.9].mean() > 3


@pytest.mark.parametrize("seed", range(8))
def test_degraded_speech_keeps_its_length_and_rhythm(seed):
    clean = speech()[:48_000]
    degraded = degrade_speech(clean, np.random.default_rng(seed))
    assert np.corrcoef(*(sound.reshape(-1, 4000).std(1) for sound in (clean, degraded)))[0, 1] > 0.5


def test_only_the_forged_period_of_a_partial_fake_is_learnt_as_fake(tmp_path):
    write_video(tmp_path / "a.mp4", [hopper()] * 20, 5)
    (tmp_path / "manifest.csv").write_text('path,label,fake_periods\na.mp4,fake,"[[3, 4]]"')
    (clip,) = load_face_clips(read_dataset(tmp_path), 3)
    assert clip.length == 3


def test_a_group_in_a_test_source_never_trains(tiny_dataset):
    training = next(sample for sample in read_dataset(tiny_dataset) if sample.collection == "video")
    assert [sample.role for sample in assign_roles([training, replace(training, dataset="vfhq")])] == ["test"]


@needs_corpus
def test_the_corpus_s_roles_share_no_group():
    samples = assign_roles(read_dataset(CORPUS))
    assert len({(sample.group, sample.role) for sample in samples}) == len({sample.group for sample in samples})
    assert {(s.collection, s.fake) for s in samples if s.role == "test"} == {(s.collection, s.fake) for s in samples}
