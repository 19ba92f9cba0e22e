"""The app's worker processes."""

import atexit
import functools

from detector.jobs.runner import JobRunner


@functools.cache
def model_worker() -> JobRunner:
    """Holds the models."""
    return _closed_at_exit(JobRunner())


@functools.cache
def measuring_worker() -> JobRunner:
    """Never loads a model. A long measurement here doesn't hold up a verdict or a heatmap."""
    return _closed_at_exit(JobRunner())


def _closed_at_exit(runner: JobRunner) -> JobRunner:
    atexit.register(runner.close)
    return runner
