"""Say why a file can't be read, from how it begins."""

import re

HEAD_BYTES = 512
DAMAGED_PICTURE = "The picture is cut off or damaged."
NOT_MEDIA = "not a video, image or recording"

# Never handed to FFmpeg, which would find a stream inside some of them.
_NOT_FOR_FFMPEG = {
    rb"%PDF-": f"The file is a PDF document, {NOT_MEDIA}.",
    rb"PK\x03\x04|Rar!\x1a|7z\xbc\xaf|\x1f\x8b\x08": f"The file is an archive or an office document, {NOT_MEDIA}.",
    rb"\xff\xd8\xff|....ftyp(avif|heic|heix|mif1)": DAMAGED_PICTURE,
    rb"II\*\x00|MM\x00\*": "The TIFF picture is cut off, damaged or of a kind that Unseam can't read.",
    rb"\xff\x0a|....JXL |8BPS|FUJIFILM|....ftypcrx ": "Unseam can't read this format of picture: save it as PNG.",
}
_REFUSED_BY_FFMPEG = {
    rb"(\xef\xbb\xbf)?(#EXTM3U|ffconcat|\[playlist\]|\[InternetShortcut\])|.*<(MPD|smil|ASX|asx|playlist)[ >]": (
        f"The file is a playlist or a link, {NOT_MEDIA}, and Unseam never follows one."
    ),
    rb"(\xef\xbb\xbf)?\s*<[!?a-zA-Z]": f"The file is a web page or other markup, {NOT_MEDIA}.",
    rb"....(ftyp|moov|mdat|wide)": "The file is cut off or damaged: the index of its contents is missing or broken.",
    rb"....(styp|moof)": "The file is one piece of a stream, and can't be read without the stream's first piece.",
    rb"GIF8|\x89PNG": DAMAGED_PICTURE,
    rb"\x1aE\xdf\xa3|RIFF|OggS|fLaC|ID3|FLV\x01|#!AMR|0&\xb2u": "The file is cut off or damaged at its start.",
    rb"\x00+\Z": "The file begins with nothing but zeros, as an unfinished download or copy does.",
    rb"[^\x00-\x08\x0e-\x1f]+\Z|\xff\xfe|\xfe\xff": f"The file is text, {NOT_MEDIA}.",
    rb"": f"The file is {NOT_MEDIA} that Unseam can read, or it is cut off or damaged.",
}


def why_not_to_open(head: bytes) -> str | None:
    return next((cause for start, cause in _NOT_FOR_FFMPEG.items() if re.match(start, head, re.DOTALL)), None)


def why_it_failed(head: bytes) -> str:
    return next(cause for start, cause in _REFUSED_BY_FFMPEG.items() if re.match(start, head, re.DOTALL))
