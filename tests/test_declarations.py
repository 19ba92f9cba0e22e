import functools
import http.server
import json
import threading
import time
from datetime import timedelta

import numpy as np
import pytest
from made_declarations import (
    A1111,
    EDITED,
    GENERATED,
    IPTC,
    JOB,
    Authority,
    action,
    add_png_text,
    aigc,
    comfy,
    exif,
    hide_in_alpha,
    picture,
    sign,
    source_type,
    xmp,
)
from made_media import CORPUS, EXAMPLES, convert, needs_corpus
from PIL import ImageFile

from dashboard.panels.provenance import show
from detector.measures.provenance import read_provenance, trust, trust_lists
from detector.measures.provenance.chunks import XMP_UUID
from detector.provenance import Declaration, Provenance

TRUSTED, STRANGER = Authority("Acme"), Authority("Stranger")
CREATED = action("created", GENERATED, "Dreamer")
SIGNATURE = "Signature: " + "Ab3/" * 40


@pytest.fixture(autouse=True)
def lists(tmp_path, monkeypatch):
    monkeypatch.setenv("UNSEAM_TRUST", str(TRUSTED.trust_in(tmp_path / "trust")))
    return tmp_path / "trust"


@pytest.fixture
def photo(tmp_path):
    return picture(tmp_path / "photo.jpg")


def signed(source, authority, *actions, **options):
    target = source.with_stem(f"{source.stem}-{len(list(source.parent.iterdir()))}")
    return sign(source, target, authority.signer(), *actions, **options)


def verified(path):
    return [declaration.verified for declaration in read_provenance(path).declarations]


def generators(path):
    return [declaration.generator for declaration in read_provenance(path).declarations]


def test_a_trusted_signer_s_declaration_is_verified_and_its_history_told(photo):
    found = read_provenance(signed(signed(photo, TRUSTED, CREATED), TRUSTED, action("cropped")))
    assert found.declarations == [Declaration(source="Content Credentials", generator="Dreamer", verified=True)]
    assert (found.status, found.signer, found.signer_trusted, found.ai_use) == ("valid", "Acme", True, "generated")
    assert found.history == [
        "Created with generative AI, using Dreamer. Signed by Acme.",
        "Opened. Signed by Acme.",
        "Cropped. Signed by Acme.",
    ]


def test_a_signed_video_is_verified_too(tmp_path):
    clip = convert(EXAMPLES / "forged-video.mp4", tmp_path / "a.mp4", "-t 0.2 -c copy")
    assert verified(signed(clip, TRUSTED, CREATED)) == [True]


def test_a_trusted_name_is_not_a_trusted_signer(photo):
    found = read_provenance(path := signed(photo, Authority("Acme"), CREATED))
    assert (found.status, found.signer_trusted, found.trust_lists_missing) == ("valid", False, False)
    assert verified(path) == [False]


def test_an_expired_certificate_keeps_the_declaration(photo, tmp_path):
    path = sign(photo, tmp_path / "a.jpg", TRUSTED.signer(timedelta(seconds=2)), CREATED)
    time.sleep(3.1)
    found = read_provenance(path)
    assert (found.status, found.signer_expired, found.signer_trusted, verified(path)) == ("valid", True, False, [False])


@pytest.mark.parametrize("damage", ["pixels", "statement", "structure"])
def test_changed_credentials_are_invalid_and_declare_nothing(photo, damage):
    data = (path := signed(photo, TRUSTED, CREATED)).read_bytes()
    changed = {
        "pixels": data[:-50] + bytes(20) + data[-30:],
        "statement": data.replace(b"Dreamer", b"Painter"),
        "structure": data.replace(b"c2pa.signature", b"c2pa.signaturx").replace(b"c2cl", b"xxxx"),
    }
    path.write_bytes(changed[damage])
    found = read_provenance(path)
    assert (found.status, found.declares_ai, found.signer_trusted, found.history) == ("invalid", False, False, [])
    assert found.problems


@pytest.mark.parametrize("relationship", ["parentOf", "componentOf", "inputTo"])
def test_a_stranger_can_t_borrow_a_trusted_declaration_for_a_genuine_photo(photo, relationship):
    forged = signed(photo, STRANGER, ingredients=[(relationship, signed(photo, TRUSTED, CREATED))])
    assert verified(forged) == [False]
    assert verified(signed(forged, TRUSTED)) == [False]


@pytest.mark.parametrize("editor_trusts", [None, STRANGER])
def test_a_trusted_editor_does_not_vouch_for_a_stranger_s_declaration(photo, editor_trusts):
    found = read_provenance(path := signed(signed(photo, STRANGER, CREATED), TRUSTED, trusting=editor_trusts))
    assert found.signer_trusted and verified(path) == [False] and "not verified" in found.history[0]


def test_a_trusted_editor_does_not_vouch_for_credentials_that_did_not_fit_the_file(photo):
    data = (path := signed(photo, TRUSTED, CREATED)).read_bytes()
    path.write_bytes(data[:-50] + bytes(20) + data[-30:])
    assert True not in verified(signed(path, TRUSTED))


def test_a_trusted_editor_does_not_vouch_for_tags_that_it_copied(photo):
    data = {"@context": {"Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"}}
    copied = {"label": "stds.iptc", "data": data | {"Iptc4xmpExt:DigitalSourceType": IPTC + GENERATED}}
    assert verified(signed(photo, TRUSTED, assertions=[copied])) == [False]


def test_a_time_stamping_authority_does_not_vouch_for_signers(photo, lists):
    STRANGER.trust_in(lists, "C2PA-TSA-TRUST-LIST.pem")
    TRUSTED.trust_in(lists, "another-tsa.pem")
    assert verified(path := signed(photo, STRANGER, CREATED)) == verified(signed(path, TRUSTED)) == [False]
    on_both_lists = signed(photo, TRUSTED, CREATED)
    assert all(verified(on_both_lists) == [True] for _ in range(10))


def test_edited_is_told_from_generated(photo, tmp_path):
    assert read_provenance(signed(photo, TRUSTED, action("edited", GENERATED))).ai_use == "edited"
    collage = signed(photo, TRUSTED, ingredients=[("componentOf", signed(photo, TRUSTED, CREATED))])
    assert read_provenance(collage).ai_use == "edited"
    tagged = picture(tmp_path / "tagged.jpg", xmp=source_type())
    assert read_provenance(signed(tagged, TRUSTED, action("edited", EDITED))).ai_use == "edited"


@pytest.mark.parametrize(
    "kind", ["digitalCapture", "computationalCapture", "algorithmicallyEnhanced", "algorithmicMedia", "composite"]
)
def test_ordinary_source_types_declare_nothing(tmp_path, kind):
    found = read_provenance(
        signed(picture(tmp_path / "a.jpg", xmp=source_type(kind)), TRUSTED, action("created", kind))
    )
    assert (found.status, found.declares_ai, found.ai_use) == ("valid", False, None)


@pytest.mark.parametrize("content", ["", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"])
def test_without_usable_lists_every_signer_is_unknown(photo, lists, content):
    (lists / "own.pem").write_text(content)
    found = read_provenance(path := signed(photo, TRUSTED, CREATED))
    assert found.status == "valid" and verified(path) == [False]
    assert content or (found.trust_lists_missing and "trust lists are missing" in show(found, None, None).finding)
    assert read_provenance(photo) == Provenance()


@pytest.fixture
def list_server(tmp_path, monkeypatch):
    """The download, aimed at this computer. Yields the folder that is served and the requests that came."""
    folder, requests, finished = tmp_path / "served", [], threading.Event()
    folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if (folder / "stall").exists():
                finished.wait(10)
            else:
                super().do_GET()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(trust, "SOURCES", dict.fromkeys(trust.SOURCES, f"http://127.0.0.1:{server.server_port}"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("UNSEAM_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("UNSEAM_TRUST")
        yield folder, requests
        finished.set()
        server.shutdown()


def serve_lists(folder):
    for name in trust.SOURCES:
        (folder / name).write_text(TRUSTED.pem if name.endswith(".pem") else "// E-mail\n1.3.6.1.5.5.7.3.4\n")


def test_the_lists_are_downloaded_once_and_only_for_a_signed_file(photo, list_server):
    folder, requests = list_server
    serve_lists(folder)
    assert read_provenance(photo) == Provenance() and requests == []
    path = signed(photo, TRUSTED, CREATED)
    assert verified(path) == verified(path) == [True] and len(requests) == len(trust.SOURCES)


@pytest.mark.parametrize("fault", ["missing", "stall", "anchors.pem"])
def test_a_failed_download_is_quick_and_tried_again_only_later(photo, list_server, monkeypatch, fault):
    folder, requests = list_server
    path = signed(photo, TRUSTED, CREATED)
    if fault != "missing":
        serve_lists(folder)
        (folder / fault).write_text("<html>Please sign in</html>")
    with monkeypatch.context() as hurried:
        hurried.setattr(trust, "WAIT_S", 0.5)
        started = time.monotonic()
        assert all(read_provenance(path).trust_lists_missing for _ in range(3))
    assert time.monotonic() - started < 5 and len(requests) <= len(trust.SOURCES) and verified(path) == [False]
    serve_lists(folder)
    (folder / "stall").unlink(missing_ok=True)
    assert trust_lists() is None
    monkeypatch.setattr(trust, "RETRY_AFTER_S", 0)
    assert verified(path) == [True]


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "tiff"])
def test_xmp_and_exif_are_read_in_every_picture_format(tmp_path, suffix):
    options = {"tiffinfo": {700: source_type(EDITED)}} if suffix == "tiff" else {"xmp": source_type(EDITED)}
    found = read_provenance(picture(tmp_path / f"a.{suffix}", **options))
    assert (found.declarations, found.ai_use) == ([Declaration(source="IPTC digital source type")], "edited")
    assert generators(picture(tmp_path / f"b.{suffix}", exif=exif(Software="Midjourney v6.1"))) == ["Midjourney"]


@pytest.mark.parametrize("kind", [b"tEXt", b"zTXt", b"iTXt"])
@pytest.mark.parametrize(
    ("key", "text", "generator"),
    [
        ("XML:com.adobe.xmp", source_type(), None),
        ("XML:com.adobe.xmp", xmp(f'<iptc:DigitalSourceType rdf:resource="{IPTC}{GENERATED}"/>'), None),
        ("XML:com.adobe.xmp", xmp(attributes='xmp:CreatorTool="Adobe Firefly"'), "Adobe Firefly"),
        ("XML:com.adobe.xmp", xmp(f"<TC260:AIGC>{aigc().replace(chr(34), '&quot;')}</TC260:AIGC>"), None),
        ("Raw profile type xmp", f"\nxmp\n 300\n{source_type().hex()}\n", None),
        ("Raw profile type exif", f"\nexif\n 40\n{exif(Software='DALL-E 3').hex()}\n", "DALL·E"),
        ("AIGC", aigc(), None),
        ("parameters", A1111, "Stable Diffusion web UI"),
        ("parameters", '{"sui_image_params": {"prompt": "a fox"}}', "SwarmUI"),
        ("prompt", comfy("KSampler"), "ComfyUI"),
        ("workflow", '{"last_node_id": 2, "nodes": [{"type": "CLIPTextEncode"}]}', "ComfyUI"),
        ("invokeai_metadata", '{"generation_mode": "txt2img", "seed": 4}', "InvokeAI"),
        ("Comment", '{"prompt": "a fox", "steps": 28, "seed": 4}', None),
        ("Software", "NovelAI", "NovelAI"),
        ("Description", f"a fox --ar 3:2 Job ID: {JOB}", "Midjourney"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_generators_png_text_declares(tmp_path, kind, key, text, generator):
    found = read_provenance(add_png_text(picture(tmp_path / "a.png"), key, text, kind))
    assert [(declaration.generator, declaration.verified) for declaration in found.declarations] == [(generator, False)]


@pytest.mark.parametrize("suffix", ["jpg", "webp", "png"])
@pytest.mark.parametrize(
    ("fields", "generator"),
    [
        ({"UserComment": b"UNICODE\0" + A1111.encode("utf-16-be")}, "Stable Diffusion web UI"),
        ({"UserComment": b"UNICODE\0" + A1111.encode("utf-16-le")}, "Stable Diffusion web UI"),
        ({"UserComment": b"ASCII\0\0\0" + f'{{"AIGC": {aigc()}}}'.encode()}, None),
        ({"Model": "prompt:" + comfy("KSampler")}, "ComfyUI"),
        ({"ImageDescription": SIGNATURE, "Artist": JOB}, "Grok"),
    ],
)
def test_generators_exif_declares(tmp_path, suffix, fields, generator):
    assert generators(picture(tmp_path / f"a.{suffix}", exif=exif(**fields))) == [generator]


@pytest.mark.parametrize(
    ("key", "text"),
    [
        *((key, "Midjourney") for key in ("Title", "Description", "Author", "Comment", "Keywords", "prompt")),
        ("Description", f"A slide about {IPTC}{GENERATED}, Stable Diffusion and this:\n{A1111}"),
        ("Description", f"Wedding prints, Job ID: {JOB}"),
        ("Description", SIGNATURE),
        ("Comment", "Not Made with Google AI"),
        ("parameters", "exposure=3, Steps: 20"),
        ("workflow", '{"stage": "proof", "type": "sampler"}'),
        ("prompt", comfy("LoadImage", "ImageScale", "ImageResampler", "SaveImage")),
        *(("AIGC", aigc(label)) for label in ("0", "2", "3", "10", "")),
        *(("Software", name) for name in ("gemini-user 7.0", "Firefly", "Imagen", "ChatGPT Screenshot Tool", "Dalles")),
        ("XML:com.adobe.xmp", xmp(f"<dc:subject><rdf:Bag><rdf:li>{GENERATED}</rdf:li></rdf:Bag></dc:subject>")),
        ("XML:com.adobe.xmp", xmp(f'<xmpMM:Pantry><rdf:li iptc:DigitalSourceType="{GENERATED}"/></xmpMM:Pantry>')),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mention_or_a_look_alike_declares_nothing(tmp_path, key, text):
    assert read_provenance(add_png_text(picture(tmp_path / "a.png"), key, text)) == Provenance()


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "webm", "mp3", "flac", "ogg"])
def test_tags_are_read_in_video_and_sound(tmp_path, suffix):
    def tagged(name, tag):
        options = f"-t 0.2 -movflags use_metadata_tags -metadata {tag.replace(' ', '')}"
        return convert(EXAMPLES / "synthetic-speech.mp3", tmp_path / f"{name}.{suffix}", options)

    assert generators(tagged("label", f"AIGC={aigc()}")) == [None]
    assert generators(tagged("graph", "comment=" + json.dumps({"prompt": comfy("WanVideoSampler")}))) == ["ComfyUI"]
    assert generators(tagged("title", "title=ElevenLabs")) == []


@pytest.mark.parametrize("suffix", ["mp4", "mov", "wav", "mp3"])
def test_xmp_is_read_in_video_and_sound(tmp_path, suffix):
    path = convert(EXAMPLES / "synthetic-speech.mp3", tmp_path / f"a.{suffix}", "-t 0.2 -id3v2_version 0")
    data, packet = path.read_bytes(), source_type()

    def box(kind, content):
        return (8 + len(content)).to_bytes(4) + kind + content

    frame = b"PRIV" + (4 + len(packet)).to_bytes(4) + b"\0\0XMP\0" + packet
    tagged = {
        "mp4": data + box(b"uuid", XMP_UUID + packet),
        "mov": data + box(b"udta", box(b"XMP_", packet)),
        "wav": data + b"_PMX" + len(packet).to_bytes(4, "little") + packet,
        "mp3": b"ID3\3\0\0\0\0" + bytes(divmod(len(frame), 128)) + frame + data,
    }
    path.write_bytes(tagged[suffix])
    assert read_provenance(path).ai_use == "generated"


def test_settings_hidden_in_the_alpha_channel_are_found(tmp_path):
    assert generators(hide_in_alpha(tmp_path / "a.png", A1111, compressed=False)) == ["Stable Diffusion web UI"]
    assert generators(hide_in_alpha(tmp_path / "b.png", '{"Software": "NovelAI"}', optimize=True)) == ["NovelAI"]
    assert generators(hide_in_alpha(tmp_path / "c.webp", A1111, lossless=True)) == ["Stable Diffusion web UI"]
    assert generators(hide_in_alpha(tmp_path / "d.png", "my holiday")) == []


def test_an_ordinary_picture_is_not_decoded(tmp_path, monkeypatch, photo):
    with_alpha = convert(photo, tmp_path / "a.png", "-pix_fmt rgba")
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: pytest.fail("decoded"))
    assert read_provenance(photo) == read_provenance(with_alpha) == Provenance()


def test_text_that_would_expand_is_bounded(tmp_path):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    path = add_png_text(picture(tmp_path / "a.png"), "parameters", A1111)
    add_png_text(path, "XML:com.adobe.xmp", f'<!DOCTYPE x [<!ENTITY e0 "a">{entities}]>'.encode() + xmp("&e12;"))
    for _ in range(3):
        add_png_text(path, "Comment", b"{" * 2**25, b"zTXt")
    started = time.process_time()
    assert read_provenance(path).declares_ai and time.process_time() - started < 2


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tiff", "mp4", "wav", "signed.jpg"])
def test_damage_never_raises(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix in ("mp4", "wav"):
        convert(EXAMPLES / "synthetic-speech.mp3", path, "-t 0.1")
    else:
        picture(path, xmp=source_type(), exif=exif(Software="Camera"))
    whole = (signed(path, TRUSTED, CREATED) if "signed" in suffix else path).read_bytes()
    random = np.random.default_rng(0)
    for attempt in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[random.integers(0, min(len(data), 2000 if attempt % 2 else 150), 4)] = random.integers(0, 256, 4)
        path.write_bytes(data[: attempt * 9 if attempt % 4 == 0 else None].tobytes())
        assert not any(verified(path)) or "signed" in suffix


@needs_corpus
def test_the_public_lists_vouch_for_adobe_and_not_for_a_test_certificate(monkeypatch):
    folder = CORPUS / "formats" / "c2pa"
    monkeypatch.setenv("UNSEAM_TRUST", str(folder / "trust"))
    assert verified(folder / "ai_generated_firefly.jpg") == [True]
    assert not read_provenance(folder / "valid.jpg").signer_trusted
