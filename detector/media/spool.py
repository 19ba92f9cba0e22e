"""Keep many small pictures without holding them all in memory."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from detector.arrays import Pixels

IN_MEMORY_BYTES = 64 * 2**20


class Spool:
    """In memory at first, and then in a nameless temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115  # Closed by the finaliser.
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, pixels: Pixels) -> int:
        """Where it lies."""
        with self._lock:
            start = self._file.seek(0, 2)
            self._file.write(pixels.tobytes())
        return start

    def read(self, start: int, side: int) -> Pixels:
        pixels = np.empty((side, side, 3), np.uint8)
        with self._lock:
            self._file.seek(start)
            self._file.readinto(pixels.data)
        return pixels


class Crops(Sequence[Any]):
    """A list of square pictures that lie in a spool."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._places = spool, list[tuple[int, int]]()

    def append(self, pixels: Pixels) -> None:
        self._places.append((self._spool.write(pixels), len(pixels)))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        return self._spool.read(*self._places[index])
