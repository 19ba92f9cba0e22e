from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
import torch
from made_media import hopper, moved, speech, texture, write_video

from detector.models.card import Card
from detector.models.networks.base import build_network
from trainer.data.sample import Sample
from trainer.data.windows import load_windows
from trainer.recipes.reference.examples import collate
from trainer.recipes.reference.multimodal import INPUTS, MultimodalTask
from trainer.recipes.reference.settings import MultimodalSettings
from trainer.recipes.reference.window_examples import WindowExamples

CARD = Card(
    architecture="multimodal", options={"size": "compact"}, inputs=INPUTS["compact"], signals=["face", "voice", "sync"]
)


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    """Of a phone's clip in which everything can be measured: face, chest, background and speech."""
    folder, scene = tmp_path_factory.mktemp("clip"), texture(420, 560)
    scene[20:220, 180:380] = cv2.resize(hopper(), (200, 200))
    frames = (moved(scene, 3 * np.sin(step), np.cos(step)) for step in range(36))
    plain = write_video(folder / "plain.mp4", frames, 12, sound=speech()[:48_000])
    with av.open(plain) as source, av.open(folder / "phone.mov", "w") as tagged:
        tagged.metadata["make"] = "Camera"
        streams = [tagged.add_stream_from_template(stream) for stream in source.streams]
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = streams[packet.stream.index]
            tagged.mux(packet)
    genuine = Sample(folder / "phone.mov", "video", False, False, False, "made", "one")
    return load_windows([genuine, replace(genuine, fake=True, picture_fake=True, method="faceswap")], CARD, None)


@pytest.fixture
def task(windows):
    torch.manual_seed(0)
    examples = WindowExamples(windows, augment=True, with_originals=True)
    return MultimodalTask(build_network(CARD), examples, examples, MultimodalSettings(), micro_batch=4)


def varied(task):
    return [task.training_data.draw(index % 4, np.random.default_rng(index)) for index in range(8)]


def logits_of(task, examples):
    with torch.no_grad():
        return task.network(task.encoded(collate(examples).windows)).logits


def test_every_parameter_gets_a_gradient(task):
    task.train().loss(collate(varied(task))).backward()
    assert [name for name, p in task.network.named_parameters() if p.grad is None or not p.grad.any()] == []


def test_a_missing_modality_is_masked_and_not_filled_in(task):
    task.train().loss(collate(varied(task)))
    whole = task.eval().training_data.draw(0, None)
    silent = replace(whole, inputs={name: values for name, values in whole.inputs.items() if name != "sound"})
    unseen = replace(whole, inputs={"sound": whole.inputs["sound"]})
    together = logits_of(task, [whole, silent, unseen])
    assert together.tolist() == pytest.approx([logits_of(task, [e]).item() for e in (whole, silent, unseen)], abs=1e-4)
    batch = collate([whole, silent, unseen]).windows
    for given in batch.values():
        given.values[~given.present] = 200
    assert task.network(task.encoded(batch)).logits.tolist() == pytest.approx(together.tolist(), abs=1e-4)
    assert len(set(together.tolist())) == 3


def test_the_prediction_does_not_depend_on_the_original(task):
    seen, examples = [], varied(task)
    task.network.classifier.register_forward_hook(lambda *call: seen.append(call[2].detach()))
    losses = []
    for batch in (collate(examples), collate([replace(example, original={}) for example in examples])):
        torch.manual_seed(0)
        losses.append(task.train().loss(batch).item())
    assert torch.equal(*seen) and losses[0] != losses[1]


def test_a_branch_that_training_never_fed_stays_out_of_the_verdict(task):
    whole = task.training_data.draw(0, None)
    untagged = replace(whole, inputs={name: values for name, values in whole.inputs.items() if name != "camera"})
    task.train().loss(collate([untagged]))  # Also a batch of one.
    assert "camera" in whole.inputs and logits_of(task.eval(), [whole]) == logits_of(task, [untagged])


def test_frozen_parameters_are_in_the_optimiser_and_thaw(task):
    groups = task.parameter_groups()
    assert [(group["lr"], group["weight_decay"]) for group in groups] == pytest.approx(
        np.array([(3e-5, 0.01), (3e-5, 0), (3e-4, 0.01), (3e-4, 0)])
    )
    assert sum(len(group["params"]) for group in groups) == len(list(task.parameters()))
    for epoch, frozen in ((2, 20), (3, 10), (4, 0)):
        task.begin_epoch(epoch)
        assert sum(not parameter.requires_grad for parameter in task.parameters()) == frozen


def test_the_full_size_has_the_published_dimensions():
    network = build_network(CARD.model_copy(update={"options": {"size": "full"}}))
    counts = {name: sum(p.numel() for p in part.parameters()) for name, part in network.named_children()}
    published = {"transformer": 28_351_488, "fusion": 7_483_392, "face_encoder": 4_007_548, "classifier": 920_322}
    assert {name: counts[name] for name in published} == published
