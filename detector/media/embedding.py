"""Pictures as text, so that they can cross a JSON boundary and sit in a page that loads nothing."""

import base64
import io

from PIL import Image

from detector.arrays import Pixels


def data_uri(pixels: Pixels, max_side: int | None = None) -> str:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if max_side:
        image.thumbnail((max_side, max_side))
    image.save(buffer, "JPEG", quality=88)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode("ascii")
