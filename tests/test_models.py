"""The contract that every shipped model keeps."""

import json
import shutil

import numpy as np
import pytest
import torch
from made_media import EXAMPLES, astronaut, hopper, speech
from safetensors.torch import load_file, save_file

import detector
from dashboard.rendering.templating import headline_results
from detector.errors import ModelError
from detector.explain.attention import explain_voice
from detector.explain.attribution import attribute
from detector.explain.moment import explain_moment
from detector.faces.tracking import find_faces
from detector.models.calibration import log_ratio_of, log_ratios, probability
from detector.models.model import Model, load_model
from detector.models.networks.base import ARCHITECTURES
from detector.models.registry import find_checkpoint
from detector.models.weights import load_network
from detector.storage import ASSETS, sha256_of
from trainer.evaluation.charts import labels_and_scores
from trainer.evaluation.metrics import auc
from trainer.evaluation.results import by_kind
from trainer.evaluation.scores import stored_scores
from trainer.publishing.ensemble import save_ensemble

SHIPPED = sorted(path.name for path in (ASSETS / "models").iterdir())


@pytest.fixture(params=SHIPPED)
def model(request):
    return load_model(request.param)


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(ASSETS / "models" / "default", tmp_path / "copy")


def crops_for(model):
    return [model.inputs.crop_face(pixels, find_faces(pixels)[0].square) for pixels in (hopper(), astronaut())]


def logits_of(model):
    """One for each of the model's signals."""
    ways = {
        "face": lambda: model.face_logit(model.encode_faces(crops_for(model))),
        "voice": lambda: model.listen(speech()[:48_000])[0],
        "image": lambda: model.look(hopper()).logit,
        "sync": lambda: model.window_logit(faces=model.encode_faces(crops_for(model)), sound=speech()[:32_000]),
    }
    return [ways[signal]() for signal in model.card.signals]


def test_it_is_calibrated_measured_and_small_enough(model):
    card, sizes = model.card, [path.stat().st_size for path in model.checkpoint.verified_weights()]
    assert all(0 <= limits.lower < 0.5 < limits.upper <= 1 for limits in card.calibration.thresholds.values())
    assert card.calibration.thresholds and card.sources and any(result.role == "test" for result in card.results)
    assert max(sizes) < 45e6 and sum(sizes) < 95e6


def test_the_reference_models_are_small_together():
    assert {find_checkpoint(name).card.architecture for name in SHIPPED} == ARCHITECTURES.keys()
    files = [file for name in SHIPPED if name != "default" for file in find_checkpoint(name).folder.iterdir()]
    assert sum(file.stat().st_size for file in files) < 40e6


def test_its_card_is_what_its_stored_scores_give(model):
    test = stored_scores(model.checkpoint.folder).query("role == 'test'")
    stated = {result.title: result.auc.value for result in headline_results(model.card)}
    assert {title: auc(*labels_and_scores(rows)) for title, rows in by_kind(test).items()} == pytest.approx(
        stated, abs=0.005
    )


def test_it_gives_the_same_finite_logits_twice(model):
    first = logits_of(model)
    assert np.isfinite(first).all() and logits_of(model) == first


def test_it_has_a_heatmap_for_what_it_looks_at(model):
    for signal in {"face", "image"} & set(model.card.signals):
        crops = (
            crops_for(model) if signal == "face" else [model.inputs.crop_picture(p) for p in (hopper(), astronaut())]
        )
        heats = [attribute(model.runners.with_torch(signal), signal, crop, "grad-cam") for crop in crops]
        assert heats[0].shape == crops[0].shape[:2]
        assert np.ptp(heats) > 0.5 or model.crop_logits(signal, crops).max() < 0  # Only signs of a fake are drawn.
        assert model.crop_logits(signal, crops)[0] == pytest.approx(model.crop_logits(signal, crops[:1])[0], abs=0.05)


def test_an_ensemble_is_calibrated_and_scores_between_its_members(own_home):
    save_ensemble("pair", ["lfcc-bilstm", "default"])
    assert find_checkpoint("pair").card.calibration.thresholds.keys() == {"video", "image", "audio"}
    names, file = ("pair", "lfcc-bilstm", "default"), EXAMPLES / "synthetic-speech.mp3"
    pair, *members = (detector.analyze(file, model=name) for name in names)
    mean = np.mean([log_ratio_of(member.score) for member in members])
    line = find_checkpoint("pair").card.calibration.line("voice", "audio")
    assert pair.score == pytest.approx(probability(log_ratios(mean, line)), abs=0.02)
    assert [w.start_s for w in pair.voice_windows] == [w.start_s for w in members[0].voice_windows]
    assert explain_voice(pair, "pair").trace.y
    recordings = next(r for r in headline_results(find_checkpoint("pair").card) if r.kind == "audio")
    assert recordings.false_alarms.value <= 0.05
    photo = detector.analyze(EXAMPLES / "photo.jpg", model="pair")
    assert explain_moment(photo, "pair", *photo.most_suspicious_moment()).heated_crop


def test_attention_is_learnt_and_sums_to_one_whatever_the_level():
    model, window = load_model("default"), speech()[:48_000]
    (logit, attention, by_frame), (quiet_logit, *_) = model.listen(window), model.listen(window / 64)
    assert attention.sum() == pytest.approx(1, abs=1e-3) and attention.max() > 1.2 * attention.min()
    assert quiet_logit == pytest.approx(logit, abs=0.02) and by_frame.mean() == pytest.approx(logit, abs=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(model, monkeypatch):
    on_cuda = logits_of(model)
    assert model.runners.with_torch(model.card.signals[0]).device.type == "cuda"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("detector.models.runners.has_gpu", lambda: False)
    assert logits_of(Model(model.checkpoint)) == pytest.approx(on_cuda, abs=0.15)


def test_damaged_weights_are_refused(copied):
    with (copied / "image.safetensors").open("r+b") as file:
        file.seek(-8, 2)
        file.write(b"\1" * 8)
    with pytest.raises(ModelError, match="damaged"):
        load_network(find_checkpoint(str(copied)))


def test_partial_weights_are_refused(copied):
    file, card = copied / "image.safetensors", json.loads((copied / "model.json").read_text())
    save_file({name: tensor.clone() for name, tensor in list(load_file(file).items())[1:]}, file)
    card["weights"][file.name] = sha256_of(file)
    (copied / "model.json").write_text(json.dumps(card))
    with pytest.raises(ModelError, match="don't match"):
        load_network(find_checkpoint(str(copied)))


def test_an_unknown_name_lists_the_models():
    with pytest.raises(ModelError, match="choose from default"):
        load_model("nonesuch")
