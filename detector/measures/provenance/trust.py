"""The lists of signers that C2PA trusts: the operator's own folder, or a copy that is downloaded once."""

import contextlib
import http.client
import os
import re
import threading
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from detector.storage import cache, replacing

CONFORMANCE = "https://raw.githubusercontent.com/c2pa-org/conformance-public/main/trust-list"
VERIFY_SITE = "https://raw.githubusercontent.com/contentauth/verify-site/main/static/trust"
SOURCES = {
    "C2PA-TRUST-LIST.pem": CONFORMANCE,
    "C2PA-TSA-TRUST-LIST.pem": CONFORMANCE,
    "anchors.pem": VERIFY_SITE,
    "store.cfg": VERIFY_SITE,
}
WAIT_S = 4.0
RETRY_AFTER_S = 3600
MAX_LIST_BYTES = 2**22
CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")
KEY_USAGE = re.compile(r"^\d+(?:\.\d+)+", re.MULTILINE)

_downloading = threading.Lock()


@dataclass(frozen=True)
class TrustLists:
    signers: frozenset[str]  # Certificates as PEM, always spaced alike.
    time_stampers: frozenset[str]  # These vouch for when something was signed, not for who signed it.
    key_usages: str  # The purposes that a signer's certificate may have, as one OID a line.


def trust_lists() -> TrustLists | None:
    """None if there are none. Never raises, and waits a few seconds at most, once an hour, for a download."""
    try:
        if own := os.environ.get("UNSEAM_TRUST"):
            return _read(Path(own))
        folder = cache() / "c2pa-trust"
        with _downloading:
            if not _is_complete(folder):
                _try_download(folder)
        return _read(folder) if _is_complete(folder) else None
    except OSError:
        return None


def _read(folder: Path) -> TrustLists | None:
    signers: set[str] = set()
    time_stampers: set[str] = set()
    for path in sorted(folder.glob("*.pem")):
        kind = time_stampers if "tsa" in re.split(r"[^a-z]+", path.stem.lower()) else signers
        kind.update(map(_as_pem, CERTIFICATE.findall(path.read_text("latin-1"))))
    config = folder / "store.cfg"
    usages = KEY_USAGE.findall(config.read_text("latin-1")) if config.is_file() else []
    return TrustLists(frozenset(signers), frozenset(time_stampers), "\n".join(usages)) if signers else None


def _as_pem(encoded: str) -> str:
    lines = re.findall(".{1,64}", "".join(encoded.split()))
    return "\n".join(["-----BEGIN CERTIFICATE-----", *lines, "-----END CERTIFICATE-----\n"])


def _is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in SOURCES)


def _try_download(folder: Path) -> None:
    tried = folder / "last-attempt"  # On disk, so that other workers and later commands don't wait again.
    if tried.exists() and time.time() - tried.stat().st_mtime < RETRY_AFTER_S:
        return
    folder.mkdir(parents=True, exist_ok=True)
    # In threads, because a socket's timeout covers neither a name look-up nor an answer that trickles in.
    fetches = [threading.Thread(target=_fetch, args=(folder / name,), daemon=True) for name in SOURCES]
    for fetch in fetches:
        fetch.start()
    deadline = time.monotonic() + WAIT_S
    for fetch in fetches:
        fetch.join(max(0, deadline - time.monotonic()))
    tried.touch()


def _fetch(path: Path) -> None:
    with contextlib.suppress(OSError, http.client.HTTPException):
        with urllib.request.urlopen(f"{SOURCES[path.name]}/{path.name}", timeout=WAIT_S) as response:
            content = response.read(MAX_LIST_BYTES)
            is_whole = not response.length and len(content) < MAX_LIST_BYTES
        expected = CERTIFICATE if path.suffix == ".pem" else KEY_USAGE
        if is_whole and expected.search(content.decode("latin-1")):  # And not a proxy's own page.
            with replacing(path) as scratch:
                scratch.write_bytes(content)
