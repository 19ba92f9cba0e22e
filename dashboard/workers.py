"""The app's worker processes."""

import functools

from detector.jobs.runner import JobRunner


@functools.cache
def model_worker() -> JobRunner:
    """Holds the models."""
    return JobRunner()


@functools.cache
def measuring_worker() -> JobRunner:
    """Never loads a model. A long measurement here doesn't hold up a verdict or a heatmap."""
    return JobRunner()
