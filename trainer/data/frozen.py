"""Run a frozen network over many files: with torch on a GPU, and compiled on a CPU, where that is twice as fast."""

import threading
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import openvino
import torch
from torch import Tensor, nn

from detector.arrays import Floats
from detector.models.device import best_device
from detector.models.exporting import traced
from detector.models.torch_runner import TorchRunner
from detector.runtime import CORES, Item, Result, core, in_background

CALLS_BEFORE_COMPILING = 40  # Compiling takes as long as that many.


class Frozen:
    """One method of a network, from a batch of one to a tensor. Several threads may call it."""

    def __init__(self, network: nn.Module, method: str, *, varies: bool = False) -> None:
        """`varies` says that the inputs differ in length."""
        self._runner, self._method, self._varies = TorchRunner(network.eval()), method, varies
        self._calls, self._lock, self._of_thread = 0, threading.Lock(), threading.local()
        self._compiled: openvino.CompiledModel | None = None

    def __call__(self, values: Floats) -> Floats:
        with self._lock:
            self._calls += 1
            if self._calls == CALLS_BEFORE_COMPILING and best_device().type == "cpu":
                self._compiled = self._compile(torch.tensor(values, dtype=torch.float32))
            if self._compiled is None:
                return self._runner(self._method, values)[0]
        if not hasattr(self._of_thread, "request"):
            self._of_thread.request = self._compiled.create_infer_request()
        return self._of_thread.request.infer([values.astype(np.float32)])[0]

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """For a function that calls it: on every core."""
        return in_background(function, items, CORES)

    @torch.no_grad()
    def _compile(self, example: Tensor) -> openvino.CompiledModel:
        network = self._runner.network
        model = traced(network, getattr(network, self._method), (example,), varies=self._varies)
        settings = {"NUM_STREAMS": CORES, "INFERENCE_NUM_THREADS": CORES, "ENABLE_CPU_PINNING": False}
        return core().compile_model(model, "CPU", settings | {"INFERENCE_PRECISION_HINT": "f32"})
