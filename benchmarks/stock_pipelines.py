"""What a detector is usually built from, for `versus.py` to time: python stock_pipelines.py NAME VIDEO...

The classifiers keep their ImageNet heads, since only the time matters. MTCNN needs
`pip install --no-deps facenet-pytorch`.
"""

import sys

MTCNN_PX = 640


def decode(paths):
    """The floor: every frame, without converting any."""
    import av

    for path in paths:
        with av.open(path) as container:
            container.streams.video[0].thread_type = "AUTO"
            for _ in container.decode(video=0):
                pass


def detect_and_classify(paths, backbone, chosen_frames):
    import cv2
    import numpy as np
    import timm
    import torch
    from facenet_pytorch import MTCNN

    finder, network = MTCNN(), timm.create_model(backbone, pretrained=True).eval()
    for path in paths:
        video, crops = cv2.VideoCapture(path), []
        count = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
        wanted = set(np.linspace(0, count - 1, chosen_frames(count / video.get(cv2.CAP_PROP_FPS))).astype(int))
        for index in range(count):
            if video.grab() and index in wanted:
                frame = cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB)
                scale = MTCNN_PX / max(frame.shape)
                boxes, _ = finder.detect(cv2.resize(frame, None, fx=scale, fy=scale))
                if boxes is not None:
                    left, top, right, bottom = (boxes[0] / scale).clip(0).astype(int)
                    crops.append(cv2.resize(frame[top:bottom, left:right], (224, 224)))
        with torch.inference_mode():
            for batch in torch.tensor(np.array(crops)).permute(0, 3, 1, 2).split(8) if crops else ():
                network(batch.float() / 255)


PIPELINES = {
    "decoding": decode,
    "lightest": lambda paths: detect_and_classify(paths, "efficientnet_b0.ra_in1k", lambda seconds: 32),
    "reference": lambda paths: detect_and_classify(paths, "resnext50_32x4d.a1h_in1k", lambda s: round(10 * s)),
}

if __name__ == "__main__":
    PIPELINES[sys.argv[1]](sys.argv[2:])
