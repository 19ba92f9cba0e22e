"""Captum attributions: which pixels of a crop push its logit towards fake."""

from typing import cast

import cv2
import numpy as np
import torch
from captum.attr import IntegratedGradients, LayerGradCam, Occlusion
from torch import Tensor

from detector.analysis import SignalName
from detector.arrays import Floats, Pixels
from detector.explain.methods import Method
from detector.models.networks.base import Network
from detector.models.torch_runner import TorchRunner

GRADIENT_STEPS = 16
BATCH = 4  # Bounds the memory that gradients need.
OCCLUSION_CELLS = 8


def attribute(runner: TorchRunner, signal: SignalName, crop: Pixels, method: Method) -> Floats:
    """(size, size) in 0..1, for a face or a whole picture. Evidence for genuine is left out."""
    network, size = cast(Network, runner.network), len(crop)
    pixels = torch.tensor(crop[None], dtype=torch.float32, device=runner.device)
    blank = pixels.mean((1, 2), keepdim=True).expand_as(pixels)

    def logit(batch: Tensor) -> Tensor:
        # cuDNN's recurrent layers have no gradients outside training.
        with runner.fast_precision(), torch.backends.cudnn.flags(enabled=False):
            return network.crop_logits(batch, signal).float()

    if method == "grad-cam":
        raw = LayerGradCam(logit, network.grid(signal)).attribute(pixels)[0, 0]
    elif method == "integrated-gradients":
        gradients = IntegratedGradients(logit).attribute(
            pixels, blank, n_steps=GRADIENT_STEPS, internal_batch_size=BATCH
        )
        raw = gradients[0].sum(-1)
    else:
        cell = size // OCCLUSION_CELLS
        raw = Occlusion(logit).attribute(
            pixels, (2 * cell, 2 * cell, 3), (cell, cell, 3), blank, perturbations_per_eval=BATCH
        )[0, ..., 0]
    heat = cv2.resize(raw.detach().float().cpu().numpy(), (size, size), interpolation=cv2.INTER_CUBIC)
    # Beyond the crop there is no evidence. Mirroring it there would count each border patch twice.
    heat = np.maximum(cv2.GaussianBlur(heat, (0, 0), size / 26, borderType=cv2.BORDER_CONSTANT), 0)
    return heat / max(float(heat.max()), 1e-12)
