"""How well each heatmap method points at a forgery, and how true it is to the model.

    python benchmarks/explanations.py CORPUS [--faces N]

It uses only groups that the model was not trained on.
"""

import argparse
import copy
import itertools
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.stats import spearmanr
from tqdm import tqdm

from detector.explain.attribution import attribute
from detector.explain.faithfulness import cut_speech_logits, hidden_crops
from detector.explain.methods import METHOD_NAMES
from detector.explain.regions import hottest_spot
from detector.faces.mesh import enclosing_square
from detector.media.sound import read_sound
from detector.media.speech import speech_windows
from detector.models.calibration import Line, log_ratios, probability
from detector.models.model import load_model
from detector.models.torch_runner import TorchRunner
from trainer.augment.self_blend import self_blend
from trainer.data.faces import load_face_clips
from trainer.data.readers import read_dataset
from trainer.data.splits import assign_roles

ON_EDGE = 0.05  # A feathered mask still has this value on its edge.
OFF_CENTRE_LANDMARKS = (50, 280, 67, 297, 199, 214, 434)  # Cheeks, brow, chin and jaw.
RANDOMISED_FACES = 6


def scores(model, scale, logits):
    return np.array(
        [probability(ratio) for ratio in log_ratios(logits, model.card.calibration.lines.get(scale, Line()))]
    )


def crop_of(model, region, pixels=None):
    return model.inputs.crop_face(region.pixels if pixels is None else pixels, enclosing_square(region.landmarks))


def is_detected(model, crop):
    return scores(model, "face_still", model.crop_logits("face", [crop]))[0] > 0.5


def small_mask(region, rng):
    side, mask = enclosing_square(region.landmarks).side, np.zeros(region.pixels.shape[:2], np.float32)
    centre = region.landmarks[rng.choice(OFF_CENTRE_LANDMARKS)].round().astype(int).tolist()
    return cv2.GaussianBlur(cv2.circle(mask, centre, round(0.15 * side), 1, -1), (0, 0), 0.015 * side)


def detected_blends(model, clips, count, small):
    """Crops with their masks. A blend counts as detected if it scores over 0.5 and its original does not."""
    rng, found = np.random.default_rng(0), []
    for index in np.tile(rng.permutation(len(clips)), 3):
        region = clips[index].region(0)
        forged, mask = self_blend(region, rng, mask=small_mask(region, rng) if small else None)
        if is_detected(model, crop := crop_of(model, region, forged)) and not is_detected(
            model, crop_of(model, region)
        ):
            found.append((crop, crop_of(model, region, mask)))
        if len(found) == count:
            break
    return found


def randomised(model):
    """The trained tensors, each shuffled. A map that survives this shows the picture and not the model."""
    network = copy.deepcopy(model.runners.with_torch("face").network)
    encoder = network.face_encoder
    torch.manual_seed(0)
    for parameter in (*encoder.backbone.vit.blocks.parameters(), *encoder.head.parameters()):
        parameter.copy_(parameter.flatten()[torch.randperm(parameter.numel())].view_as(parameter))
    return TorchRunner(network)


def mean_and_margin(values, form):
    return f"{np.mean(values):{form}} ± {1.96 * np.std(values) / len(values) ** 0.5:{form}}"


def method_row(model, method, blend_sets, fakes, scrambled):
    def heat(crop, runner=None):
        return attribute(runner or model.runners.with_torch("face"), "face", crop, method)

    hits = [
        [mask[hottest_spot(heat(crop))[::-1]] > ON_EDGE for crop, mask in tqdm(blends, method, leave=False)]
        for blends in blend_sets
    ]
    started = time.perf_counter()
    heats = [heat(crop) for crop in fakes]
    seconds = (time.perf_counter() - started) / len(fakes)
    hidden = np.array(
        [
            scores(model, "face_still", model.crop_logits("face", hidden_crops(*pair)))
            for pair in zip(fakes, heats, strict=True)
        ]
    )
    likeness = [
        spearmanr(heat(crop, scrambled)[::7, ::7].ravel(), true[::7, ::7].ravel()).statistic
        for crop, true in list(zip(fakes, heats, strict=True))[:RANDOMISED_FACES]
    ]
    return [
        METHOD_NAMES[method],
        *(mean_and_margin(hit, ".0%") for hit in hits),
        mean_and_margin(hidden[:, 0] - hidden[:, 1], ".2f"),
        mean_and_margin(hidden[:, 0] - hidden[:, 2:].mean(1), ".2f"),
        f"{np.mean(np.nan_to_num(likeness)):.2f}",
        f"{seconds:.2f}",
    ]


def attention_line(model, samples, count):
    rows = []
    for sample in samples:
        for window in speech_windows(read_sound(sample.path))[:1]:
            if scores(model, "voice", [model.listen(window.samples)[0]])[0] > 0.5:
                rows.append(scores(model, "voice", cut_speech_logits(model, window.samples)[0]))
        if len(rows) == count:
            break
    cut = np.array(rows)
    hottest, at_random = cut[:, 0] - cut[:, 1], cut[:, 0] - cut[:, 2:].mean(1)
    return (
        f"Attention, on {len(rows)} detected fakes: cutting the most attended fifth lowers the score by "
        f"{mean_and_margin(hottest, '.3f')}, and a random fifth by {mean_and_margin(at_random, '.3f')}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--faces", type=int, default=40)
    parser.add_argument("--methods", nargs="+", default=list(METHOD_NAMES))
    arguments = parser.parse_args()
    model, rng = load_model(arguments.model), np.random.default_rng(0)
    samples = assign_roles(read_dataset(arguments.corpus))
    samples = [samples[index] for index in rng.permutation(len(samples))]
    clips = load_face_clips([s for s in samples if s.role in ("validation", "holdout")], model.inputs.face_rate_hz)
    genuine = [clip for clip in clips if not clip.sample.picture_fake]
    blend_sets = [detected_blends(model, genuine, arguments.faces, small) for small in (False, True)]
    crops = (crop_of(model, clip.region(0)) for clip in clips if clip.sample.picture_fake)
    fakes = list(itertools.islice((crop for crop in crops if is_detected(model, crop)), arguments.faces))
    print(
        f"{len(blend_sets[0])} self-blends, {len(blend_sets[1])} small off-centre edits, {len(fakes)} dataset fakes.\n"
    )
    print(
        "| Method | Peak in mask | On small edits | Fall, hottest hidden | Fall, random hidden | Randomised | Seconds |"
    )
    print("|---" * 7 + "|")
    centre = [[mask[len(mask) // 2, len(mask) // 2] > ON_EDGE for _, mask in blends] for blends in blend_sets]
    print("| The centre, as a guess |", " | ".join(mean_and_margin(hits, ".0%") for hits in centre), "| | | | |")
    scrambled = randomised(model)
    for method in arguments.methods:
        print("|", " | ".join(method_row(model, method, blend_sets, fakes, scrambled)), "|", flush=True)
    speech = [sample for sample in samples if sample.role == "test" and sample.collection == "audio" and sample.fake]
    print("\n" + attention_line(model, speech, arguments.faces // 2))


if __name__ == "__main__":
    main()
