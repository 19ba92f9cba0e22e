"""Which tags declare AI. Each rule wants the form that a generator writes, in the field where it writes it.

A name alone counts only where a file names its software: in a caption, it may be what a genuine photo shows.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from detector.measures.provenance.statement import AI_SOURCE_TYPES, Statement, source_type
from detector.measures.provenance.tags import STEALTH_GROUP, Tag

SETTINGS = "Generation settings"
COMMENTS = ("parameters", "usercomment", "comment")
CAPTIONS = ("description", "imagedescription")
SOFTWARE = ("software", "creatortool", "encoder", "encoded_by", "encoding_tool", "aisystemused", "make")
# Not a bare Gemini, Firefly, Flux, Imagen, Leonardo, Runway or Sora: phones, cameras and editors have those names too.
GENERATORS = {
    "Adobe Firefly": r"Adobe[ _]Firefly",
    "AUTOMATIC1111": r"AUTOMATIC1111",
    "Bing Image Creator": r"(Microsoft )?Bing Image Creator",
    "ChatGPT": r"(OpenAI )?(ChatGPT|GPT-4o|gpt-image)",
    "ComfyUI": r"ComfyUI",
    "DALL·E": r"(OpenAI )?DALL[-·• ]?E",
    "Draw Things": r"Draw Things",
    "DreamStudio": r"DreamStudio",
    "ElevenLabs": r"Eleven ?Labs",
    "FLUX": r"FLUX\.[12]|Black Forest Labs",
    "Fooocus": r"Fooocus",
    "Google AI": r"Google (Gemini|Imagen|Veo)|Made with Google AI",
    "Grok": r"(xAI )?Grok Imagine|xAI Grok",
    "HeyGen": r"HeyGen",
    "Ideogram": r"Ideogram",
    "InvokeAI": r"Invoke ?AI",
    "Kling": r"Kling ?AI",
    "Leonardo.Ai": r"Leonardo[. ]?AI",
    "Midjourney": r"Midjourney",
    "NovelAI": r"NovelAI",
    "Runway": r"RunwayML|Runway Gen",
    "Sora": r"OpenAI Sora",
    "Stable Diffusion": r"Stable[ -]?Diffusion|SDXL|Stability ?AI",
    "Suno": r"Suno ?AI",
    "SwarmUI": r"(Stable)?SwarmUI",
    "Synthesia": r"Synthesia\.io",
}
# A version or an edition may follow the name, but not other words: "ChatGPT Screenshot Tool" is no generator.
EDITION = re.compile(
    r"([ ._/-]*(v?\d[\w.]*+|\([^)]*\)|AI|XL|web ?ui|image|video|turbo|pro|dev|beta|alpha|forge)(?![a-z])){0,5}",
    re.IGNORECASE,
)
MAX_SOFTWARE_LENGTH = 100
UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
COMFY_NODE = re.compile(r'"(?:class_)?type\\{0,3}": ?\\{0,3}"([^"\\]{1,100})')
# ComfyUI also saves the graph when it has only resized or converted a genuine file.
COMFY_GENERATES = re.compile(
    r"(?<!re)(?<!up)(?<!down)sampler|TextEncode|CheckpointLoader|UNETLoader|Diffusion|Inpaint|ReActor|FaceSwap"
    r"|(Text|Txt)(To|2)(Image|Img|Video|Speech)|Image(To|2)Video|Flux|Dalle|GPTImage|GeminiImage|Ideogram|Kling|Veo",
    re.IGNORECASE,
)
COMFY_READS_MEDIA = re.compile(r"Load ?(Image|Video|Audio)", re.IGNORECASE)

Rule = Callable[[str, str, Sequence[Tag]], Statement | None]  # Takes a tag's key in lower case, its text, and all tags.


def labels_in(tags: Sequence[Tag]) -> dict[str, Statement]:
    """What each tag that declares AI says, by the tag's name."""
    found: dict[str, Statement] = {}
    for tag in tags:
        key = tag.key.lower().removeprefix("com.apple.quicktime.")
        if tag.name not in found and (said := next(filter(None, (rule(key, tag.text, tags) for rule in RULES)), None)):
            is_hidden = tag.group == STEALTH_GROUP
            found[tag.name] = replace(said, source=f"{said.source} in the alpha channel") if is_hidden else said
    return found


def _iptc(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    if key in ("digitalsourcetype", "digitalsourcefiletype") and (use := AI_SOURCE_TYPES.get(source_type(text))):
        return Statement("IPTC digital source type", None, use)
    if key == "credit" and text == "Made with Google AI":
        return Statement("IPTC credit line", "Google AI", "generated")
    return None


def _aigc(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    """China's GB 45438 label. 1 says that it is AI; 2 and 3 are a platform's "may be" and "suspected"."""
    is_label = key == "aigc" or (key in COMMENTS and _is_json_with(text, "aigc", "contentproducer"))
    if is_label and re.search(r'"Label\\?"\s{0,9}:\s{0,9}(\\?"1\\?"|1\s{0,9}[,}])', text, re.IGNORECASE):
        return Statement("China's AIGC label")
    return None


def _a1111(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    if key in COMMENTS and re.search(r"^Steps: \d+, ", text, re.MULTILINE) and re.search(r", (Sampler|Seed): ", text):
        from_picture = "Denoising strength: " in text and "Hires " not in text
        return Statement(SETTINGS, "Stable Diffusion web UI", None if from_picture else "generated")
    return None


def _comfy(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    # In WebP it borrows whichever EXIF fields come first, and puts its own key in front.
    is_graph = key in ("prompt", "workflow", *COMMENTS) and text.startswith(("{", '"{'))
    if not (is_graph or text[:10].lower().startswith(("prompt:{", "workflow:{"))):
        return None
    nodes = " ".join(COMFY_NODE.findall(text)) if "class_type" in text or "last_node_id" in text else ""
    if COMFY_GENERATES.search(nodes):
        return Statement(SETTINGS, "ComfyUI", None if COMFY_READS_MEDIA.search(nodes) else "generated")
    return None


def _invoke(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    is_recent = key in ("invokeai_metadata", "invokeai_graph", "invokeai", "sd-metadata") and '"seed"' in text
    if is_recent or (key == "dream" and re.search(r" -s ?\d+ -S ?\d+", text)):
        return Statement(SETTINGS, "InvokeAI", "generated" if "txt2img" in text else None)
    return None


def _json_settings(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    if key not in COMMENTS or not text.startswith("{"):
        return None
    if re.search(r'"Software": ?"NovelAI"', text):
        return Statement(SETTINGS, "NovelAI", "generated")
    if _is_json_with(text, "sui_image_params"):
        return Statement(SETTINGS, "SwarmUI", "generated")
    if any(_is_json_with(text, "prompt", "seed", third) for third in ("steps", "sampler", "num_inference_steps")):
        return Statement(SETTINGS, None, "generated")
    return None


def _midjourney(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    """Print shops number their jobs too, so an option of the prompt has to come first."""
    if key in CAPTIONS and re.search(rf" Job ID: {UUID}$", text[-50:]) and re.search(r" --[a-z]{1,12}\b", text):
        return Statement("Prompt and job number", "Midjourney", "generated")
    return None


def _grok(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    """A signature that only xAI can check, with the job's number in the artist's place."""
    is_signature = key in (*CAPTIONS, "usercomment") and re.fullmatch(r"Signature: [A-Za-z0-9+/]{64,}={0,2}", text)
    if is_signature and any(tag.key == "Artist" and re.fullmatch(UUID, tag.text) for tag in tags):
        return Statement("Generator's signature tag", "Grok")
    return None


def _software(key: str, text: str, tags: Sequence[Tag]) -> Statement | None:
    if key in SOFTWARE and len(text) <= MAX_SOFTWARE_LENGTH:
        for generator, pattern in GENERATORS.items():
            if (name := re.match(pattern, text, re.IGNORECASE)) and EDITION.fullmatch(text, name.end()):
                return Statement("Software tag", generator)
    return None


def _is_json_with(text: str, *keys: str) -> bool:
    """By search, since a tag may be cut off, or hold what only Python takes for JSON."""
    return text.startswith("{") and all(re.search(rf'"{key}\\?" ?:', text, re.IGNORECASE) for key in keys)


RULES: tuple[Rule, ...] = (_iptc, _aigc, _comfy, _a1111, _invoke, _json_settings, _midjourney, _grok, _software)
