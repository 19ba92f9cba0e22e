"""Spread work over Ray Data, with the optional `ray` extra. Every node must see the same files under the same paths."""

import functools
import logging
import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from detector.errors import UnseamError
from detector.storage import cache

Item = TypeVar("Item")
Result = TypeVar("Result")

ADDRESS_VARIABLE = "UNSEAM_RAY"
LOCAL = "local"


def cluster_address() -> str | None:
    return os.environ.get(ADDRESS_VARIABLE)


def map_on_cluster(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """In order. Ray runs an item again if its worker dies, and gives each result once."""
    if not items:
        return
    ray = _connected()
    users_home = _home_variables(Path.home()) if cluster_address() == LOCAL else {}
    ray.data.DataContext.get_current().execution_options.preserve_order = True
    logging.getLogger("ray.data").setLevel(logging.ERROR)

    def run(row: dict[str, bytes]) -> dict[str, bytes]:
        os.environ.update(users_home)
        try:
            return {"outcome": pickle.dumps(function(pickle.loads(row["item"])))}
        except UnseamError as error:  # Sent back as it is, and not wrapped in Ray's traceback.
            return {"outcome": pickle.dumps(error)}

    rows = ray.data.from_items([{"item": pickle.dumps(item)} for item in items], override_num_blocks=len(items))
    for batch in rows.map(run).iter_batches(batch_size=None, prefetch_batches=0):
        for outcome in map(pickle.loads, batch["outcome"]):
            if isinstance(outcome, UnseamError):
                raise outcome
            yield outcome


@functools.cache
def _connected() -> Any:
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_DATA_DISABLE_PROGRESS_BARS="1")
    if (
        cluster_address() == LOCAL
    ):  # Ray runs whatever reaches it. Despite its name, this keeps it on loopback anywhere.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
    except ImportError as error:
        raise UnseamError("--ray needs Ray: run `pip install '.[ray]'` in Unseam's folder.") from error
    # Even with its statistics off, a new cluster asks cloud metadata addresses where it is, unless it finds this file.
    stand_in = cache() / "ray-home"
    stand_in.mkdir(parents=True, exist_ok=True)
    (stand_in / "ray_bootstrap_config.yaml").write_text("{}", encoding="ascii")
    users_home = _home_variables(Path.home())
    try:
        os.environ.update(_home_variables(stand_in) if cluster_address() == LOCAL else {})
        ray.init(cluster_address(), include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
    except ConnectionError as error:
        raise UnseamError(f"There is no Ray cluster at {cluster_address()}.") from error
    finally:
        os.environ.update(users_home)
    return ray


def _home_variables(folder: Path) -> dict[str, str]:
    return dict.fromkeys(("HOME", "USERPROFILE"), str(folder))
