import hashlib
import http.server
import threading

import pytest
from made_media import CORPUS, EXAMPLES, hopper, needs_corpus, write_image
from PIL import ExifTags, Image, PngImagePlugin
from planted import tracked

from detector.measures.file_facts import measure_file_facts
from detector.measures.provenance import read_provenance


def xmp(attributes):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {attributes}/></rdf:RDF></x:xmpmeta>'
    ).encode()


def test_a_video_s_hash_container_codecs_and_encoder_are_read():
    facts = measure_file_facts(tracked(path := EXAMPLES / "forged-video.mp4"))
    assert facts.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert "MOV" in facts.format["Container"] and facts.tags["Container encoder"].startswith("Lavf")
    assert "h264" in facts.format["Stream 0 (video)"] and "aac" in facts.format["Stream 1 (audio)"]
    assert facts.generator_tags == []


def test_planted_exif_and_xmp_are_read_back(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "Box Brownie"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2020:02:03 04:05:06"
    declared = xmp(
        'xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" e:DigitalSourceType="trainedAlgorithmicMedia"'
    )
    facts = measure_file_facts(tracked(write_image(tmp_path / "a.jpg", hopper(), exif=exif, xmp=declared)))
    assert (facts.tags["EXIF Model"], facts.tags["EXIF DateTimeOriginal"]) == ("Box Brownie", "2020:02:03 04:05:06")
    assert facts.generator_tags == ["XMP DigitalSourceType"]


def test_a_generator_s_png_text_is_pointed_out(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("parameters", "an admiral, studio light\nSteps: 20, Sampler: Euler a, Seed: 1")
    text.add_text("Title", "The founder of Midjourney")
    assert measure_file_facts(tracked(write_image(tmp_path / "a.png", hopper(), pnginfo=text))).generator_tags == [
        "PNG parameters"
    ]


def test_malformed_xmp_does_not_hide_the_rest(tmp_path):
    facts = measure_file_facts(tracked(write_image(tmp_path / "a.jpg", hopper(), xmp=b"<unclosed")))
    assert facts.format["Format"].startswith("JPEG") and "not readable" in facts.tags["XMP"]


def test_credentials_that_a_file_points_to_are_not_fetched(tmp_path):
    requests = []

    class Recorder(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        pointer = xmp(
            f'xmlns:dcterms="http://purl.org/dc/terms/" dcterms:provenance="http://127.0.0.1:{server.server_port}/m.c2pa"'
        )
        provenance = read_provenance(write_image(tmp_path / "a.jpg", hopper(), xmp=pointer))
        server.shutdown()
    assert requests == [] and provenance.status == "none" and "m.c2pa" in provenance.problems[0]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "status", "declares_ai"),
    [
        ("none", "none", False),
        ("valid", "valid", False),
        ("tampered_data", "invalid", False),
        ("tampered_signature", "invalid", False),
        ("tampered_assertion", "invalid", False),
        ("ai_generated_firefly", "valid", True),
    ],
)
def test_public_c2pa_files_get_their_status(name, status, declares_ai):
    provenance = read_provenance(CORPUS / "formats" / "c2pa" / f"{name}.jpg")
    assert (provenance.status, provenance.declares_ai) == (status, declares_ai)
