"""The heatmap methods, named apart from their code so that listing them needs no torch."""

from typing import Literal

Method = Literal["grad-cam", "integrated-gradients", "occlusion"]

DEFAULT_METHOD: Method = "grad-cam"
METHOD_NAMES: dict[Method, str] = {
    "grad-cam": "Grad-CAM",
    "integrated-gradients": "Integrated Gradients",
    "occlusion": "Occlusion",
}
