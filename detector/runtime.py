"""OpenVINO, which runs the small face and voice-activity networks on the CPU."""

import functools
import threading
from pathlib import Path

import openvino

from detector.arrays import Floats


@functools.cache
def core() -> openvino.Core:
    return openvino.Core()


class SmallNetwork:
    """A network too small to gain from more threads, kept in float32 since bfloat16 makes landmarks jitter."""

    def __init__(self, path: Path) -> None:
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
        self._request = core().compile_model(path, "CPU", settings).create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, *inputs: Floats) -> tuple[Floats, ...]:
        with self._lock:
            return tuple(self._request.infer(list(inputs), share_inputs=True).to_tuple())
