"""The process of a run that the app started."""

import os
import sys

import psutil

from trainer.runs.run import Run, is_chief

if __name__ == "__main__":
    run = Run(sys.argv[1])
    if is_chief():
        sys.stdin.read()
        run.wait_for_turn()
        # A core is left free and the rest yielded, so that inspecting stays quick.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (psutil.cpu_count(logical=False) or 1) - 1)))
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
        run.report_process(os.getpid(), status="running", stage="Starting")
    from trainer.runs.execution import execute

    execute(run)
