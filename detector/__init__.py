"""One file in, one Analysis out: `detector.analyze(path)`."""

import os
from typing import TYPE_CHECKING, Any

# These libraries read their telemetry switches when imported, so they are set before any import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from detector.pipeline import analyze

__version__ = "0.3.0.dev0"
__all__ = ["analyze"]


def __getattr__(name: str) -> Any:
    # Lazy, so that `unseam --help` doesn't pay for the decoders.
    if name == "analyze":
        from detector.pipeline import analyze

        return analyze
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
