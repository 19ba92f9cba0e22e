"""Follow intact credentials back through a file's earlier versions: what was done, and what of it with AI."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from detector.measures.provenance.statement import AI_SOURCE_TYPES, Statement, Use, one_line, source_type
from detector.measures.provenance.validation import Json, is_ingredient_sound

Role = Literal["whole", "part", "input"]  # What an earlier file became in this one.

SOURCE = "Content Credentials"
MAX_STEPS = 40
MAX_STATEMENTS = 10
ROLES: list[Role] = ["whole", "part", "input"]
RELATIONSHIPS: dict[str, Role] = {"parentOf": "whole", "componentOf": "part"}
OPENINGS = {"whole": "", "part": "A part: ", "input": "An input: "}
VERBS = {
    "color_adjustments": "Colours adjusted",
    "adjustedColor": "Colours adjusted",
    "addedText": "Text added",
    "changedSpeed": "Speed changed",
    "converted": "Converted to another format",
    "deleted": "Content deleted",
    "drawing": "Drawn on",
    "orientation": "Turned or flipped",
    "placed": "Another file placed in it",
    "redacted": "Part of the history removed",
    "removed": "A placed file removed",
    "transcoded": "Encoded again",
    "unknown": "Changed in a way that was not recorded",
}
CAPTURES = ("digitalcapture", "computationalcapture")


@dataclass(frozen=True)
class Version:
    manifest: Json
    role: Role
    is_vouched_for: bool  # Its signer is trusted, and so is every signer between it and the file.


def versions(store: Json, signer_trusted: bool) -> list[Version]:
    """The newest first. A manifest that nothing refers to is left out, since no signature ties it to the file."""
    manifests, found = store["manifests"], []
    waiting: deque[tuple[str, Role, bool]] = deque([(store["active_manifest"], "whole", signer_trusted)])
    seen = set()  # With the way there, since a file can be both an input and a part.
    while waiting:
        label, role, is_vouched_for = entry = waiting.popleft()
        if entry in seen or label not in manifests:
            continue
        seen.add(entry)
        found.append(Version(manifest := manifests[label], role, is_vouched_for))
        for ingredient in manifest.get("ingredients", []):
            if earlier := ingredient.get("active_manifest"):
                its_role = max(role, _role(ingredient, manifest), key=ROLES.index)
                is_sound = is_vouched_for and its_role != "input" and is_ingredient_sound(ingredient, store)
                waiting.append((earlier, its_role, is_sound))
    return found


def statements(found: list[Version]) -> list[Statement]:
    """The oldest first, so that the generator comes before the tools that only passed its work on."""
    told = []
    for version in reversed(found):
        manifest = version.manifest
        for action in _actions(manifest):
            if use := _use(action):
                generator = _agent(action) or signer_of(manifest) or made_with(manifest)
                told.append(Statement(SOURCE, generator, _seen_from_file(use, version), version.is_vouched_for))
        # Editors copy a file's tags into what they sign, so a trusted signature proves nothing about these.
        for use in _uses_in_metadata(manifest):
            told.append(Statement(f"Metadata in the {SOURCE}", None, _seen_from_file(use, version)))
    return sorted(dict.fromkeys(told), key=lambda statement: not statement.verified)[:MAX_STATEMENTS]


def steps(found: list[Version]) -> list[str]:
    """The oldest first, and each version once."""
    lines: list[str] = []
    for version in {id(version.manifest): version for version in reversed(found)}.values():
        signed = f"Signed by {signer_of(version.manifest) or 'an unnamed signer'}"
        if found[0].is_vouched_for and not version.is_vouched_for:
            signed += " (not verified)"
        for action in _actions(version.manifest):
            line = f"{OPENINGS[version.role]}{_described(action)}. {signed.removesuffix('.')}."
            if line not in lines[-1:]:
                lines.append(line)
    if len(lines) > MAX_STEPS:
        lines[MAX_STEPS // 2 : -MAX_STEPS // 2] = [f"Steps not shown: {len(lines) - MAX_STEPS}."]
    return lines


def signer_of(manifest: Json) -> str | None:
    signature = manifest.get("signature_info", {})
    return one_line(signature.get("issuer")) or one_line(signature.get("common_name"))


def made_with(manifest: Json) -> str | None:
    names = [one_line(tool.get("name")) for tool in manifest.get("claim_generator_info") or []]
    return one_line(", ".join(filter(None, names))) or one_line(manifest.get("claim_generator"))


def _role(ingredient: Json, manifest: Json) -> Role:
    role = RELATIONSHIPS.get(ingredient.get("relationship", ""), "input")
    # OpenAI signed its pictures a second time, with no action and the picture itself as the only component.
    is_wrapper = len(manifest["ingredients"]) == 1 and not any(_actions(manifest))
    return "whole" if role == "part" and is_wrapper else role


def _seen_from_file(use: Use, version: Version) -> Use | None:
    return use if version.role == "whole" else "edited" if version.role == "part" else None


def _actions(manifest: Json) -> Iterator[Json]:
    for assertion in manifest.get("assertions", []):
        if assertion["label"].startswith("c2pa.actions") and isinstance(data := assertion.get("data"), dict):
            templates = {template.get("action"): template for template in _objects(data.get("templates"))}
            agents = dict(enumerate(_objects(data.get("softwareAgents"))))
            for own in _objects(data.get("actions")):
                action = templates.get("*", {}) | templates.get(own.get("action"), {}) | own
                yield {"softwareAgent": agents.get(action.get("softwareAgentIndex", -1))} | action


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _kind(action: Json) -> str:
    """Early Adobe tools put the source type among the parameters."""
    holders = _objects([action, action.get("parameters")])
    kinds = (value for holder in holders for key, value in holder.items() if _names_source_type(key))
    return source_type(next(kinds, ""))


def _names_source_type(key: str) -> bool:
    return key.lower().endswith("digitalsourcetype")


def _use(action: Json) -> Use | None:
    use = AI_SOURCE_TYPES.get(_kind(action))
    return use if use is None or action.get("action") == "c2pa.created" else "edited"


def _uses_in_metadata(manifest: Json) -> Iterator[Use]:
    assertions = [assertion.get("data") for assertion in manifest.get("assertions", [])]
    for holder in _objects([*assertions, *manifest.get("ingredients", [])]):
        for key, value in holder.items():
            if _names_source_type(key.replace("_", "")) and (use := AI_SOURCE_TYPES.get(source_type(value))):
                yield "edited" if holder.get("relationship", "parentOf") != "parentOf" else use


def _agent(action: Json) -> str | None:
    agent = action.get("softwareAgent")
    return one_line(agent.get("name") if isinstance(agent, dict) else agent)


def _described(action: Json) -> str:
    name = one_line(action.get("action")) or "c2pa.unknown"
    term = name.split(".")[1] if name.startswith("c2pa.") else None
    words = VERBS.get(term, term.capitalize()) if term else f"A step that the tool calls “{name}”"
    if _use(action):
        words += " with generative AI"
    elif term == "created" and _kind(action) in CAPTURES:
        words = "Captured with a camera or recorder"
    if agent := _agent(action):
        words += f", using {agent}"
    if description := one_line(action.get("description")):
        words += f" (“{description.removesuffix('.')}”)"
    return words
