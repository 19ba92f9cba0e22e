"""What an earlier version stored opens whole."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from made_cases import decision
from made_media import hopper, speech, texture, write_image

from dashboard.server.access import is_right_password
from detector.cases.reviews import add_review, history
from detector.cases.store import get_case
from detector.cases.submissions import latest_submissions
from detector.models.registry import active_model, find_checkpoint
from detector.models.weights import load_network
from detector.storage import sha256_of
from trainer.data.readers import read_dataset
from trainer.data.readers.reviews import reviews_path
from trainer.evaluation.scores import examined_of, stored_scores
from trainer.runs.execution import execute
from trainer.runs.history import history_of, stored_history
from trainer.runs.run import Run, all_runs

STORED = Path(__file__).parent / "data" / "stored"
EXPECTED = json.loads((STORED / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def stored_home(own_home):
    return shutil.copytree(STORED / "home", own_home)


def within(read, stored):
    """`read`, without the fields that were added since."""
    if isinstance(stored, dict):
        return {name: within(read[name], value) for name, value in stored.items()}
    return [within(*pair) for pair in zip(read, stored, strict=True)] if isinstance(stored, list) else read


def assert_whole(records, stored):
    assert within([record.model_dump(mode="json") for record in records], stored) == stored


def test_cases_reviews_and_the_queue():
    cases = [get_case(case["id"]) for case in EXPECTED["cases"]]
    assert_whole(cases, EXPECTED["cases"])
    assert all(sha256_of(Path(case.analysis.path)) == case.analysis.sha256 for case in cases)
    for case, events in zip(cases, EXPECTED["histories"], strict=False):
        assert_whole(history(case.analysis.sha256), events)
    assert_whole(latest_submissions(9), EXPECTED["submissions"])
    assert [sample.periods for sample in read_dataset(reviews_path())] == [((1.5, 3), (7, 8))]
    add_review(3, decision("Cy", final=True))
    assert get_case(3).status == "settled"


def test_the_account_and_the_active_model():
    assert is_right_password("Ana", "made-up password") and active_model() == "finished"


def test_runs_with_their_curves_and_scores():
    assert {run.name: run.state().status for run in all_runs()} == {"finished": "finished", "stopped": "stopped"}
    for run, updates in ((Run("finished"), 9), (Run("stopped"), 6)):
        request = json.loads((run.folder / "run.json").read_bytes())
        assert within(run.request.model_dump(), request) == request
        assert history_of(run.folder)["loss"].count() == updates
    folder = find_checkpoint("finished").folder
    assert len(stored_history(folder)) == 9 and len(examined_of(stored_scores(folder))) == 6


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path):
    for label in ("real", "fake"):
        (tmp_path / "pictures" / label).mkdir(parents=True)
        for index in range(12):
            pixels = texture(132, 132, seed=index + 100 * (label == "fake"))
            write_image(tmp_path / "pictures" / label / f"{index}.png", pixels)
    run = Run("stopped")
    moved = run.request.model_copy(update={"data": str(tmp_path / "pictures")})
    (run.folder / "run.json").write_text(moved.model_dump_json())
    (run.folder / "split.sha256").unlink()  # It covers the dataset's paths.
    before = history_of(run.folder)["loss"].tolist()
    execute(run)
    after = history_of(run.folder)["loss"].tolist()
    assert run.state().status == "finished" and len(after) == 9 and after[:6] == before


@pytest.mark.parametrize(("name", "sha256"), EXPECTED["model_hashes"].items())
def test_a_checkpoint_keeps_its_card_and_its_hash(name, sha256):
    checkpoint = find_checkpoint(name)
    assert checkpoint.sha256 == sha256 and checkpoint.verified_weights()
    assert_whole([checkpoint.card], [json.loads((checkpoint.folder / "model.json").read_bytes())])


@pytest.mark.parametrize("name", ["finished", "heads"])
def test_a_checkpoint_gives_the_logits_that_it_gave(name):
    checkpoint, expected = find_checkpoint(name), EXPECTED["logits"][name]
    network, crops = load_network(checkpoint), map(checkpoint.card.inputs.crop_picture, (hopper(), texture()))
    logits = [network.image(torch.tensor(crop[None]).float()).flatten()[0].item() for crop in crops]
    assert logits == pytest.approx(expected["image"], abs=2e-3)
    if "voice" in expected:
        logits = [network.voice(torch.tensor(speech()[None, at : at + 32_000]))[0].item() for at in (0, 48_000)]
        assert logits == pytest.approx(expected["voice"], abs=2e-3)
