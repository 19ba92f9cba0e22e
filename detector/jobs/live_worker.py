"""The process behind a live session. It answers each packet on standard input with a line of JSON."""

import json
import struct
import sys
import time

import cv2
import numpy as np

from detector.errors import UnseamError
from detector.live import Live, live_model

HEADER = struct.Struct("<IdI")
"""The payload's length; its time in seconds; and the sample rate of float32 sound, or 0 for a JPEG."""

SNAPSHOT_EVERY_S = 0.3


def main() -> None:
    try:
        (model := live_model()).warm_up(("face", "voice"))
    except UnseamError as error:
        return print(json.dumps({"error": str(error)}), flush=True)
    live, shown_at = Live(model), 0.0
    print("{}", flush=True)
    while header := sys.stdin.buffer.read(HEADER.size):
        length, time_s, rate = HEADER.unpack(header)
        payload = sys.stdin.buffer.read(length)
        if rate:
            live.hear(time_s, np.frombuffer(payload, np.float32), rate)
        elif (pixels := cv2.imdecode(np.frombuffer(payload, np.uint8), cv2.IMREAD_COLOR_RGB)) is not None:
            live.see(time_s, pixels)
        is_due = time.monotonic() - shown_at > SNAPSHOT_EVERY_S
        shown_at = time.monotonic() if is_due else shown_at
        print(json.dumps(live.snapshot().model_dump(mode="json")) if is_due else "{}", flush=True)
    return None


if __name__ == "__main__":
    main()
