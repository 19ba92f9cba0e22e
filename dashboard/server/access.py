"""Who may use the app, the API and the dashboard, and which datasets the app may read."""

import hashlib
import hmac
import ipaddress
import json
import os
import re
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from detector.errors import UnseamError
from detector.storage import home, replacing

LOOPBACK = "127.0.0.1"
MIN_PASSWORD_LENGTH = 8
NO_ACCOUNTS = "Without accounts, Unseam listens on this computer only. Add one with `unseam accounts add NAME`."

_process_key = secrets.token_bytes(32)
_verified: set[bytes] = set()  # Keyed digests, so that each request doesn't pay for scrypt.


def accounts() -> dict[str, str]:
    """Each name's salt and password hash."""
    file = home() / "accounts.json"
    try:
        return json.loads(file.read_bytes()) if file.exists() else {}
    except ValueError as error:
        raise UnseamError(f"{file.name} is damaged: restore it, or delete it and add the accounts again.") from error


def set_account(name: str, password: str) -> None:
    if not re.fullmatch(r"\w[\w .@'-]{0,99}", name):
        raise UnseamError("An account's name is up to 100 letters, digits, spaces and . @ ' -")
    if len(password) < MIN_PASSWORD_LENGTH:
        raise UnseamError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    if any(other != name and other.casefold() == name.casefold() for other in accounts()):
        raise UnseamError("Another account's name differs from this only in its capitals.")
    _save(accounts() | {name: _hashed(password, secrets.token_hex(16))})


def remove_account(name: str) -> None:
    if name not in accounts():
        raise UnseamError(f"There is no account named {name!r}.")
    _save({other: hashed for other, hashed in accounts().items() if other != name})


def _save(hashes: dict[str, str]) -> None:
    with replacing(home() / "accounts.json") as scratch:
        scratch.touch(0o600)
        scratch.write_text(json.dumps(hashes, indent=1), encoding="ascii")


def _hashed(password: str, salt: str) -> str:
    return f"{salt}:{hashlib.scrypt(password.encode(), salt=salt.encode(), n=2**14, r=8, p=5).hex()}"


def is_right_password(name: str, password: str) -> bool:
    stored = accounts().get(name, ":")  # An unknown name takes as long as a known one.
    digest = hmac.digest(_process_key, f"{stored}:{password}".encode(), "sha256")
    if digest not in _verified and hmac.compare_digest(_hashed(password, stored.partition(":")[0]), stored):
        _verified.add(digest)
    return digest in _verified


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def names_this_computer(host_header: str) -> bool:
    """Otherwise a website may have pointed its own name at loopback, to pass for the app's origin."""
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname)
    except ValueError:
        return False


def check_binding(host: str | None) -> None:
    if not is_loopback(host) and not accounts():
        raise UnseamError(NO_ACCOUNTS)


def data_roots() -> list[Path]:
    """With accounts, other people use the app, and the owner's own folders are not theirs to read."""
    if configured := [
        Path(root).expanduser() for root in os.environ.get("UNSEAM_DATA_ROOTS", "").split(os.pathsep) if root
    ]:
        return configured
    return [home() / "datasets", *([] if accounts() else [Path.home()])]
