import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from made_datasets import forged
from made_media import CORPUS, astronaut, hopper, needs_corpus, speech, write_video
from torch.utils.data import DataLoader

from detector.faces.tracking import find_faces
from detector.models.inputs import Inputs
from trainer.augment import forgeries
from trainer.augment.pictures import through_h264
from trainer.augment.speech import degrade_speech
from trainer.data.faces import Region, load_face_clips
from trainer.data.features import Featured
from trainer.data.readers import read_dataset
from trainer.data.sample import Sample
from trainer.data.splits import assign_folds, assign_roles
from trainer.data.windows import Windowed
from trainer.recipes.default.cross_fitting import CrossFit
from trainer.recipes.default.face_pairs import FacePairs


def test_a_self_blend_changes_only_what_its_mask_covers():
    picture, mask = forged(hopper(), seed=3)
    change = np.abs(picture.astype(int) - hopper()).max(-1)
    assert change[mask == 0].max() == 0 and change[mask > 0.9].mean() > 3


@pytest.mark.parametrize("forge", [forgeries.blended, forgeries.reanimated, forgeries.swapped, forgeries.enhanced])
def test_a_forgery_differs_from_its_genuine_picture_only_under_its_mask(forge):
    face, other = (Region(pixels, find_faces(pixels)[0].landmarks[:, :2]) for pixels in (hopper(), astronaut()))
    for seed in range(4):
        given = [other] if forge in (forgeries.swapped, forgeries.enhanced) else None
        genuine, picture, mask = forge(face, given, np.random.default_rng(seed))
        change = np.abs(picture.astype(int) - genuine).max(-1)
        assert change[mask == 0].max() == 0 and change[mask > 0.8].mean() > 2


@pytest.mark.skipif(sys.platform != "linux", reason="only there are loaders forked")
def test_a_forked_loader_can_use_the_video_codec():
    expected = through_h264(hopper(), 30)
    loader = DataLoader([30], num_workers=1, timeout=30, collate_fn=lambda batch: through_h264(hopper(), batch[0]))
    assert (next(iter(loader)) == expected).all()


def test_a_feature_that_barely_varies_gets_no_weight():
    rng, items = np.random.default_rng(0), []
    for number in range(40):
        features = [np.array([[number % 2, rng.normal(0, 1e-7)]], np.float16)]
        sample = Sample(Path(str(number)), "audio", bool(number % 2), None, None, "made", str(number))
        items.append(Featured(sample, (1,), features.__getitem__))
    samples, weight = [item.sample for item in items], torch.zeros(2, 2)
    CrossFit(items, [s.fake for s in samples], 2, assign_folds(samples, 4)).solve(0.1, weight, torch.zeros(2), 0.01)
    assert (weight[:, 0] > 1).all() and (weight[:, 1] == 0).all()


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
    assert [sample.role for sample in assign_roles([training, replace(training, origin="cyberhost/page")])] == ["test"]


@needs_corpus
def test_the_corpus_s_roles_share_no_group():
    samples = assign_roles(read_dataset(CORPUS))
    assert len({(sample.group, sample.role) for sample in samples}) == len({sample.group for sample in samples})
    assert {(s.collection, s.fake) for s in samples if s.role == "test"} == {(s.collection, s.fake) for s in samples}


def test_validation_holds_whole_sources_and_few_large_groups_are_still_split():
    def made(number, **facts):
        sample = Sample(Path(f"{number}.mp4"), "video", bool(number % 2), None, None, "made", str(number))
        return replace(sample, **facts)

    many = assign_roles([made(number, dataset=f"source{number // 40}") for number in range(400)])
    trained, validating = ({s.source for s in many if s.role == role} for role in ("train", "validation"))
    assert validating and not trained & validating
    parts = assign_roles([made(number, group=f"part{number // 100}") for number in range(300)])
    assert {sample.role for sample in parts} == {"train", "validation", "test"}


def test_a_partial_fake_s_windows_are_labelled_one_by_one():
    sample = Sample(Path("a.mp4"), "video", True, True, False, "made", "a", periods=((1.9, 3.0),))
    entry = Windowed(sample, Path(), "faces", ((0, 1), (0, 2), (1, 3)))
    assert [entry.labels(index) for index in range(3)] == [(False, False), (None, False), (True, False)]


def test_made_pairs_teach_where_the_forgery_is(tiny_dataset):
    clips = load_face_clips([s for s in read_dataset(tiny_dataset) if s.collection == "video"], 3)
    pairs = [FacePairs(clips, Inputs(), 1).draw(np.random.default_rng(seed)) for seed in range(12)]
    assert all(genuine.mask.max() == 0 and fake.mask.max() > 0.8 for genuine, fake in pairs)
