"""Files that declare something: signed with throwaway keys, or tagged the way generators tag them."""

import gzip
import io
import json
import struct
import zlib
from datetime import UTC, datetime, timedelta

import c2pa
import numpy as np
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from PIL import ExifTags, Image

IPTC = "http://cv.iptc.org/newscodes/digitalsourcetype/"
GENERATED, EDITED = "trainedAlgorithmicMedia", "compositeWithTrainedAlgorithmicMedia"
A1111 = "a harbour at dusk\nNegative prompt: blur\nSteps: 28, Sampler: DPM++ 2M, CFG scale: 5, Seed: 42"
JOB = "7c1f2a90-3b4d-4e5f-8a6b-0c9d8e7f6a5b"
MIME = {".jpg": "image/jpeg", ".png": "image/png", ".mp4": "video/mp4"}


class Authority:
    """A root certificate, and signers under it."""

    def __init__(self, name):
        self.name, self._key = name, ec.generate_private_key(ec.SECP256R1())
        self.pem = self._certificate(self._key, timedelta(days=30))

    def trust_in(self, folder, name="own.pem"):
        """Make `folder` a value for UNSEAM_TRUST."""
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(self.pem)
        return folder

    def signer(self, lifetime=timedelta(days=1)):
        key = ec.generate_private_key(ec.SECP256R1())
        chain = self._certificate(key, lifetime) + self.pem
        return c2pa.Signer.from_callback(
            lambda data: key.sign(data, ec.ECDSA(hashes.SHA256())), c2pa.C2paSigningAlg.ES256, chain
        )

    def _certificate(self, key, lifetime):
        is_root, now = key is self._key, datetime.now(UTC)
        usages = dict.fromkeys(["content_commitment", "key_encipherment", "data_encipherment", "key_agreement"], False)
        usages |= {"encipher_only": False, "decipher_only": False, "key_cert_sign": is_root, "crl_sign": is_root}
        extensions = [
            x509.BasicConstraints(ca=is_root, path_length=None),
            x509.KeyUsage(digital_signature=True, **usages),
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
            *([] if is_root else [x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.EMAIL_PROTECTION])]),
        ]
        builder = (
            x509.CertificateBuilder()
            .issuer_name(x509.Name.from_rfc4514_string(f"CN=Root,O={self.name}"))
            .subject_name(x509.Name.from_rfc4514_string(f"CN={'Root' if is_root else 'Signer'},O={self.name}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + lifetime)
        )
        for extension in extensions:
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def action(name, kind=None, tool=None):
    optional = {"digitalSourceType": kind and IPTC + kind, "softwareAgent": tool}
    return {"action": f"c2pa.{name}"} | {key: value for key, value in optional.items() if value}


def sign(source, target, signer, *actions, ingredients=(), assertions=(), trusting=None):
    """Unless the first action creates it, the file is an edit of `source`, or of a "parentOf" among `ingredients`."""
    recorded = [{"label": "c2pa.actions", "data": {"actions": list(actions)}}] if actions else []
    manifest = {"claim_generator_info": [{"name": "Workbench"}], "assertions": [*recorded, *assertions]}
    settings = {"trust": {"trust_anchors": trusting.pem}} if trusting else {}
    builder = c2pa.Builder(manifest, context=c2pa.Context.from_dict(settings))
    if not actions or actions[0]["action"] != "c2pa.created":
        builder.set_intent(c2pa.C2paBuilderIntent.EDIT)
    for relationship, path in ingredients:
        builder.add_ingredient({"relationship": relationship}, MIME[path.suffix], io.BytesIO(path.read_bytes()))
    signed = io.BytesIO()
    builder.sign(signer, MIME[source.suffix], io.BytesIO(source.read_bytes()), signed)
    target.write_bytes(signed.getvalue())
    return target


def picture(path, **options):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)).save(path, **options)
    return path


def xmp(body="", attributes=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:iptc="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
        f"{attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def source_type(kind=GENERATED):
    return xmp(f"<iptc:DigitalSourceType>{IPTC}{kind}</iptc:DigitalSourceType>")


def exif(**fields):
    made = Image.Exif()
    for name, value in fields.items():
        (made.get_ifd(ExifTags.IFD.Exif) if name == "UserComment" else made)[ExifTags.Base[name]] = value
    return made.tobytes()


def aigc(label="1"):
    return json.dumps({"Label": label, "ContentProducer": "0011", "ProduceID": "7"})


def comfy(*nodes):
    return json.dumps({str(number): {"inputs": {}, "class_type": node} for number, node in enumerate(nodes)})


def add_png_text(path, key, text, kind=b"tEXt"):
    """After the pixels, where a reader of the header alone would miss it."""
    text = text if isinstance(text, bytes) else text.encode()
    stored = {b"tEXt": b"", b"zTXt": b"\0", b"iTXt": b"\1\0\0\0"}[kind]
    chunk = kind + key.encode() + b"\0" + stored + (text if kind == b"tEXt" else zlib.compress(text))
    data = path.read_bytes()
    path.write_bytes(
        data[:-12] + struct.pack(">I", len(chunk) - 4) + chunk + zlib.crc32(chunk).to_bytes(4) + data[-12:]
    )
    return path


def hide_in_alpha(path, text, compressed=True, **options):
    payload = gzip.compress(text.encode()) if compressed else text.encode()
    message = (b"stealth_pngcomp" if compressed else b"stealth_pnginfo") + (8 * len(payload)).to_bytes(4) + payload
    pixels = np.array(Image.open(picture(path)).convert("RGBA"))
    bits = np.unpackbits(np.frombuffer(message, np.uint8))
    columns, rows = np.divmod(np.arange(len(bits)), len(pixels))
    pixels[rows, columns, 3] = 254 | bits
    Image.fromarray(pixels).save(path, **options)
    return path
