"""Run a network with PyTorch, on the best device there is."""

from typing import Any

import torch

from detector.arrays import Floats
from detector.models.device import best_device, has_fast_bfloat16


class TorchRunner:
    def __init__(self, network: torch.nn.Module) -> None:
        self.device = best_device()
        self.network = network.to(self.device)

    def fast_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_fast_bfloat16(self.device))

    def __call__(self, part: str, *inputs: Floats | str, **named: Floats) -> tuple[Floats, ...]:
        arguments = [value if isinstance(value, str) else self._tensor(value) for value in inputs]
        with torch.no_grad(), self.fast_precision():
            outputs: Any = getattr(self.network, part)(*arguments, **{k: self._tensor(v) for k, v in named.items()})
        return tuple(output.float().cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs]))

    def _tensor(self, values: Floats) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)
