"""Real faults, for one process and its children alone: small and read-only disks, no network, and signals."""

import contextlib
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import psutil
import pytest

UNSHARE = ["unshare", "--map-root-user"]
needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.run([*UNSHARE, "--mount", "--net", "true"]).returncode != 0,
    reason="needs Linux user namespaces",
)
WITHOUT_NETWORK = [*UNSHARE, "--net"]

# As `sitecustomize`, it runs in every Python process. What it refuses, it also writes down.
NETWORK_WATCH = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "localhost", "::1"):
            with open(os.path.join(os.path.dirname(__file__), "connections.txt"), "a") as log:
                print(event, address, file=log)
            raise OSError("no network")
sys.addaudithook(refuse)
"""


def with_small_disks(*folders):
    return _after_mounting(["mount", "-t", "tmpfs", "-o", "size=16m", "none", folder] for folder in folders)


def with_read_only(*folders):
    return _after_mounting(["mount", "--bind", "-o", "ro", folder, folder] for folder in folders)


def _after_mounting(mounts):
    script = " && ".join([*(shlex.join(map(str, mount)) for mount in mounts), 'exec "$@"'])
    return [*UNSHARE, "--mount", "sh", "-c", script, "sh"]


def as_seen_by(process, folder):
    return Path(f"/proc/{process.pid}/root{folder}")


@contextlib.contextmanager
def filled(small_disk):
    assert shutil.disk_usage(small_disk).total < 2**25
    with contextlib.suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**16))
    try:
        yield
    finally:
        (small_disk / "filler").unlink()


def wait_until(condition):
    """Returns what it found."""
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def reader_of(name, ancestor=None):
    """The process under `ancestor` that has this file open."""
    for child in psutil.Process(ancestor).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if any(file.path.endswith(name) for file in child.open_files()):
                return child
    return None


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
