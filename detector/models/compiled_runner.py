"""Run a network's compiled export on the CPU, without torch."""

import json
import threading
from pathlib import Path

import numpy as np
import openvino

from detector.arrays import Floats
from detector.runtime import CORES, core

PLAN_FILE = "plan.json"

Plan = dict[str, list[str]]
"""The precision of each stage of each part."""


class CompiledRunner:
    """Each call takes one core, and as many may run at once as there are cores."""

    batch_size = 1
    concurrency = CORES

    def __init__(self, folder: Path, plan: Plan | None = None) -> None:
        settings = {"NUM_STREAMS": CORES, "INFERENCE_NUM_THREADS": CORES, "ENABLE_CPU_PINNING": False}
        self._parts = {
            part: [
                core().compile_model(
                    folder / f"{part}{number}.xml", "CPU", settings | {"INFERENCE_PRECISION_HINT": precision}
                )
                for number, precision in enumerate(precisions)
            ]
            for part, precisions in (plan or json.loads((folder / PLAN_FILE).read_bytes())).items()
        }
        self._of_thread = threading.local()

    def __call__(self, part: str, *inputs: Floats, **cues: Floats) -> tuple[Floats, ...]:
        assert not cues
        requests: dict[str, list[openvino.InferRequest]] = vars(self._of_thread)
        if part not in requests:
            requests[part] = [stage.create_infer_request() for stage in self._parts[part]]
        values = tuple(np.ascontiguousarray(given, np.float32) for given in inputs)
        for request in requests[part]:
            values = request.infer(list(values), share_inputs=True, share_outputs=True).to_tuple()
        return tuple(output.copy() for output in values)
