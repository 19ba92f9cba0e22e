"""Run a network with PyTorch, on the best device there is."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from detector.arrays import Floats
from detector.models.device import best_device, has_fast_bfloat16

# Torch spreads a call over the cores, on MPS two at once crash it, and cuDNN makes its plans anew in each thread.
_one_thread = ThreadPoolExecutor(1)


class TorchRunner:
    concurrency = 1

    def __init__(self, network: torch.nn.Module) -> None:
        self.device = best_device()
        self.network = _one_thread.submit(network.to, self.device).result()
        self.batch_size = 8 if self.device.type == "cpu" else 32

    def fast_precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=has_fast_bfloat16(self.device))

    def __call__(self, part: str, *inputs: Floats | str, **named: Floats) -> tuple[Floats, ...]:
        """A batch that doesn't fit on the GPU is halved, and so are later ones."""
        try:
            return _one_thread.submit(self._run, part, *inputs, **named).result()
        except torch.OutOfMemoryError:
            if named or len(inputs[0]) == 1:
                raise
        torch.cuda.empty_cache()
        self.batch_size = half = (len(inputs[0]) + 1) // 2
        halves = (self(part, batch, *inputs[1:]) for batch in (inputs[0][:half], inputs[0][half:]))
        return tuple(map(np.concatenate, zip(*halves, strict=True)))

    def _run(self, part: str, *inputs: Floats | str, **named: Floats) -> tuple[Floats, ...]:
        arguments = [value if isinstance(value, str) else self._tensor(value) for value in inputs]
        with torch.no_grad(), self.fast_precision():
            outputs: Any = getattr(self.network, part)(*arguments, **{k: self._tensor(v) for k, v in named.items()})
        return tuple(output.float().cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs]))

    def _tensor(self, values: Floats) -> torch.Tensor:
        return torch.tensor(
            values.astype(np.float32) if values.dtype == np.float64 else values, device=self.device
        ).float()
