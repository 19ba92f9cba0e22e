"""Run a network's compiled export on the CPU, without torch."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openvino

from detector.arrays import Floats
from detector.record import Record
from detector.runtime import CORES, core
from detector.storage import sha256_of

PLAN_FILE = "plan.json"

Precisions = dict[str, list[str]]
"""Of each stage of each part."""


class Plan(Record):
    precisions: Precisions
    sha256: dict[str, str]  # Of each file. Damaged weights would load, and give wrong scores.


def open_export(folder: Path) -> "CompiledRunner | None":
    """None if it is missing or damaged."""
    with contextlib.suppress(OSError, RuntimeError, ValueError), ThreadPoolExecutor(1) as beside:
        plan = Plan.model_validate_json((folder / PLAN_FILE).read_bytes())
        is_intact = beside.submit(lambda: all(sha256_of(folder / name) == h for name, h in plan.sha256.items()))
        runner = CompiledRunner(folder, plan.precisions)
        return runner if is_intact.result() else None
    return None


class CompiledRunner:
    """Each call takes one core, and as many may run at once as there are cores."""

    batch_size = 1
    concurrency = CORES

    def __init__(self, folder: Path, precisions: Precisions) -> None:
        def compiled(part: str, number: int, precision: str) -> openvino.CompiledModel:
            settings = {
                "NUM_STREAMS": CORES,
                "INFERENCE_NUM_THREADS": CORES,
                "ENABLE_CPU_PINNING": False,
                "INFERENCE_PRECISION_HINT": precision,
            }
            return core().compile_model(folder / f"{part}{number}.xml", "CPU", settings)

        self._parts = {part: [compiled(part, *stage) for stage in enumerate(own)] for part, own in precisions.items()}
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
