"""What the C2PA validator's status codes mean for the content, and for the signer."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

TIME_STAMPERS = "urn:unseam:time-stampers"  # The name given to the roots that may vouch only for a time.
TRUSTED, UNTRUSTED = "signingCredential.trusted", "signingCredential.untrusted"
CONTENT_MATCHES = {f"assertion.{kind}Hash.match" for kind in ("data", "bmff", "boxes", "collection")}
ABOUT_SIGNER = ("signingCredential.", "claimSignature.outsideValidity")
EXPIRED = {"signingCredential.expired", "claimSignature.outsideValidity"}
# Generators get the form wrong in files whose hashes and signature hold. A code that is not known here breaks them.
ABOUT_FORM = ("claim.malformed", "assertion.action.", "assertion.ingredient.malformed", "timeStamp.", "cawg.")
PLAIN_WORDS = {
    **{code.replace(".match", ".mismatch"): "The content was changed after it was signed." for code in CONTENT_MATCHES},
    "claimSignature.mismatch": "The signature does not match what was signed.",
    "assertion.hashedURI.mismatch": "A statement in the credentials was changed after it was signed.",
    "ingredient.manifest.mismatch": "The credentials of an earlier version were changed.",
    "signingCredential.invalid": "A signer's certificate is not of a kind that C2PA accepts.",
    "signingCredential.ocsp.revoked": "A signer's certificate has been revoked.",
    **dict.fromkeys(ABOUT_FORM, "Part of the credentials does not follow the standard."),
}


def codes(results: Json | None, outcome: str) -> set[str]:
    return {status["code"] for status in (results or {}).get(outcome, [])}


def active_results(store: Json) -> Json:
    results: Json = store.get("validation_results", {}).get("activeManifest", {})
    return results


def failures(store: Json) -> list[Json]:
    return _statuses(store, "failure")


def is_intact(store: Json) -> bool:
    """The library calls a file invalid for an expired certificate too, so its own summary can only say yes."""
    passed = codes(active_results(store), "success")
    is_bound = store.get("validation_state") in ("Valid", "Trusted") or bool(passed & CONTENT_MATCHES)
    is_harmless = all(status["code"].startswith(ABOUT_SIGNER + ABOUT_FORM) for status in failures(store))
    return "claimSignature.validated" in passed and is_bound and is_harmless


def is_signer_trusted(store: Json) -> bool:
    results = active_results(store)
    is_doubted = any(code.startswith(ABOUT_SIGNER) for code in codes(results, "failure"))
    return not is_doubted and any(map(_vouches, results.get("success", [])))


def is_ingredient_sound(ingredient: Json, store: Json) -> bool:
    """Its credentials fitted it when it was taken in, and its signer is on the lists."""
    label = ingredient["active_manifest"]
    signature = f"self#jumbf=/c2pa/{label}/c2pa.signature"
    noted = (ingredient.get("validation_results") or {}).get("activeManifest", {}).get("failure", [])
    faults = {status["code"] for status in [*noted, *ingredient.get("validation_status", [])]}
    for status in _statuses(store, "success"):
        if status["code"] == TRUSTED and status.get("url") == signature:
            if not _vouches(status):
                return False
            faults.discard(UNTRUSTED)  # The tool that took it in had other lists, or none.
    faults |= {status["code"] for status in failures(store) if label in (status.get("url") or label)}
    return all(code.startswith(ABOUT_FORM) for code in faults)


def in_plain_words(statuses: Iterable[Json]) -> list[str]:
    """An unknown or expired signer is left out, having a field of its own."""
    told = [status["code"] for status in statuses if not status["code"].endswith(".untrusted")]
    return list(dict.fromkeys(_explained(code) for code in told if code not in EXPIRED))


def _explained(code: str) -> str:
    return next((words for start, words in PLAIN_WORDS.items() if code.startswith(start)), f"A check failed ({code}).")


def _statuses(store: Json, outcome: str) -> list[Json]:
    """Those of the active manifest, and those of earlier ones that differ from what their next signer noted."""
    deltas = [delta["validationDeltas"] for delta in store.get("validation_results", {}).get("ingredientDeltas", [])]
    return [status for results in (active_results(store), *deltas) for status in results.get(outcome, [])]


def _vouches(status: Json) -> bool:
    """The library takes a signer from either list, and says which only in its explanation."""
    return status["code"] == TRUSTED and TIME_STAMPERS not in status.get("explanation", "")
