"""Quantisation-aware training of linear layers' weights, with torchao."""

import torch
from torch import Tensor, nn
from torchao.quantization import quantize_
from torchao.quantization.qat import FakeQuantizedLinear, IntxFakeQuantizeConfig, QATConfig


def simulate_int8(network: nn.Module) -> None:
    """From now on these layers compute with their weights rounded."""
    # Attention reads its output layer's weights without calling it, so they would never be rounded in training.
    config = QATConfig(weight_config=IntxFakeQuantizeConfig(torch.int8, "per_channel"), step="prepare")
    quantize_(network, config, lambda layer, _: type(layer) is nn.Linear and layer.weight.requires_grad)


@torch.no_grad()
def int8_weights(network: nn.Module) -> dict[str, tuple[Tensor, Tensor]]:
    """The integers of each such weight, and the scale of each of their rows."""
    weights = {}
    for name, layer in network.named_modules():
        if isinstance(layer, FakeQuantizedLinear):
            rounded, scale = layer.weight_fake_quantizer(layer.weight), layer.weight_fake_quantizer.scale
            weights[f"{name}.weight"] = (rounded / scale).round().to(torch.int8), scale
    return weights
