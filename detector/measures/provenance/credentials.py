"""Read and validate the C2PA Content Credentials that a file carries."""

import json
from pathlib import Path

import c2pa

from detector.measures.provenance import history, validation
from detector.measures.provenance.statement import Statement, one_line
from detector.measures.provenance.trust import TrustLists, trust_lists
from detector.measures.provenance.validation import Json
from detector.provenance import Provenance

# By default the library fetches any address that the file names, which would tell its sender who is checking it.
OFFLINE = {"remote_manifest_fetch": False, "ocsp_fetch": False}
STORE_MARK = b"jumdc2pa\x00\x11\x00\x10"  # How the box that holds the credentials begins, in any container.
SEARCHED_BYTES = 2**20
MAX_ERROR_LENGTH = 300


def read_credentials(path: Path) -> tuple[Provenance, list[Statement]]:
    """All of `Provenance` but the declarations, and the statements that those are made from."""
    try:
        # Most files have no credentials, and should not wait for the lists.
        _read_store(path, c2pa.Context.from_dict({"verify": OFFLINE | {"verify_after_reading": False}}))
        trusting = _trusting(trust_lists())
        store = _read_store(path, trusting or c2pa.Context.from_dict({"verify": OFFLINE}))
    except (c2pa.C2paError.ManifestNotFound, c2pa.C2paError.NotSupported):
        return Provenance(), []
    except (c2pa.C2paError, ValueError, RecursionError) as error:
        return _unreadable(path, one_line(str(error), MAX_ERROR_LENGTH)), []
    active = store.get("manifests", {}).get(store.get("active_manifest"), {})
    intact = bool(active) and validation.is_intact(store)
    trusted = intact and validation.is_signer_trusted(store)
    versions = history.versions(store, trusted) if intact else []
    problems = validation.in_plain_words(validation.failures(store))
    provenance = Provenance(
        status="valid" if intact else "invalid",
        signer=history.signer_of(active),
        signer_trusted=trusted,
        signer_expired=bool(validation.EXPIRED & validation.codes(validation.active_results(store), "failure")),
        trust_lists_missing=trusting is None,
        made_with=history.made_with(active),
        history=history.steps(versions),
        problems=problems if problems or intact else ["The signature could not be tied to this content."],
    )
    return provenance, history.statements(versions)


def _read_store(path: Path, context: c2pa.Context) -> Json:
    with context, path.open("rb") as file, c2pa.Reader(file, context=context) as reader:
        store: Json = json.loads(reader.json())
    return store


def _trusting(lists: TrustLists | None) -> c2pa.Context | None:
    if lists is None:
        return None
    # The library searches the lists in any order, so one that marks a signer as untrusted must share no root.
    groups = [
        ("manifest", "urn:unseam:signers", lists.signers),
        ("tsa", "urn:unseam:both", lists.time_stampers & lists.signers),
        ("tsa", validation.TIME_STAMPERS, lists.time_stampers - lists.signers),
    ]
    anchors = [
        {"trust_kind": kind, "trust_uri": name, "trust_anchors": "".join(sorted(roots))}
        for kind, name, roots in groups
        if roots
    ]
    usages = {"trust_config": lists.key_usages} if lists.key_usages else {}
    try:
        return c2pa.Context.from_dict({"verify": OFFLINE, "trust": {"anchors": anchors} | usages})
    except c2pa.C2paError:  # A damaged list says nothing about the file.
        return None


def _unreadable(path: Path, cause: str | None) -> Provenance:
    with path.open("rb") as file:
        head = file.read(SEARCHED_BYTES)
        file.seek(max(0, path.stat().st_size - SEARCHED_BYTES))
        if STORE_MARK in head or STORE_MARK in file.read():
            return Provenance(status="invalid", problems=[f"The credentials are too damaged to read ({cause})."])
    # A pointer to credentials held elsewhere, or a container too damaged to search.
    return Provenance(problems=[f"No credentials could be read from the file itself ({cause})."])
