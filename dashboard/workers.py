"""The app's worker processes."""

import atexit
import functools

from detector.jobs.job import Job
from detector.jobs.runner import JobRunner
from detector.jobs.tasks import warm_up
from detector.models.registry import active_model


@functools.cache
def model_worker() -> JobRunner:
    """Holds the models."""
    return _closed_at_exit(JobRunner())


@functools.cache
def measuring_worker() -> JobRunner:
    """Never loads a model. A long measurement here doesn't hold up a verdict or a heatmap."""
    return _closed_at_exit(JobRunner())


@functools.cache
def warming_up() -> Job[None]:
    return model_worker().submit(warm_up, model=active_model())


def _closed_at_exit(runner: JobRunner) -> JobRunner:
    atexit.register(runner.close)
    return runner
