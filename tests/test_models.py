"""The contract that every shipped model keeps."""

import json
import shutil

import numpy as np
import pytest
import torch
from made_media import astronaut, hopper, speech
from safetensors.torch import load_file, save_file

from detector.errors import ModelError
from detector.faces.tracking import find_faces
from detector.models.model import load_model
from detector.models.registry import find_checkpoint
from detector.models.weights import load_network
from detector.storage import ASSETS, sha256_of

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
        "image": lambda: model.picture_logit(hopper()),
    }
    return [ways[signal]() for signal in model.card.signals]


def test_it_is_calibrated_measured_and_small_enough(model):
    card, sizes = model.card, [path.stat().st_size for path in model.checkpoint.verified_weights()]
    assert all(0 < limits.lower <= limits.upper < 1 for limits in card.calibration.thresholds.values())
    assert card.calibration.thresholds and card.sources and any(result.role == "test" for result in card.results)
    assert max(sizes) < 45e6 and sum(sizes) < 95e6


def test_it_gives_the_same_finite_logits_twice(model):
    first = logits_of(model)
    assert np.isfinite(first).all() and logits_of(model) == first


def test_a_face_scores_alike_alone_and_in_a_batch():
    model = load_model("default")
    crops = crops_for(model)
    assert model.encode_faces(crops)[0, 0] == pytest.approx(model.encode_faces(crops[:1])[0, 0], abs=0.05)


def test_attention_is_learnt_and_sums_to_one_whatever_the_level():
    model, window = load_model("default"), speech()[:48_000]
    (logit, attention), (quiet_logit, _) = model.listen(window), model.listen(window / 64)
    assert attention.sum() == pytest.approx(1, abs=1e-3) and attention.max() > 1.2 * attention.min()
    assert quiet_logit == pytest.approx(logit, abs=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu(model):
    crops = np.stack(crops_for(model))
    on_cpu = load_network(model.checkpoint).face_encoder(torch.tensor(crops))[:, 0].numpy()
    assert model.runner("face_encoder").device.type == "cuda"
    assert model.encode_faces(list(crops))[:, 0] == pytest.approx(on_cpu, abs=0.15)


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
