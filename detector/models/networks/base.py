"""The one model interface, and the registry of architectures."""

import pkgutil

from torch import nn

from detector.errors import ModelError
from detector.models.card import Card

ARCHITECTURES = {
    "default": "detector.models.networks.default:DefaultNetwork",
}


class Network(nn.Module):
    """Built from `(inputs, signals, **options)`. It has these parts for each of its signals.

    face   face_encoder   (frames, size, size, 3) pixels -> (frames, 1 + width): a logit, then an embedding
           face_temporal  (windows, frames, 1 + width) -> (windows,) logits
    voice  voice          (1, samples) at 16 kHz -> (1,) logit and (1, frames) attention
    image  image          (pictures, size, size, 3) pixels -> (pictures, 1) logits

    Pixels are RGB in 0..255. A part that reads pixels has a `grid` layer, where Grad-CAM attaches. Parameters that
    don't require gradients come from a pretrained backbone, and are not stored.
    """

    def trained_names(self) -> set[str]:
        """The entries of the state dictionary that a checkpoint holds."""
        return self.state_dict().keys() - {name for name, p in self.named_parameters() if not p.requires_grad}


def build_network(card: Card) -> Network:
    """With pretrained backbones, and everything else untrained."""
    if card.architecture not in ARCHITECTURES:
        raise ModelError(f"The architecture {card.architecture!r} is unknown to this version of Unseam.")
    return pkgutil.resolve_name(ARCHITECTURES[card.architecture])(card.inputs, card.signals, **card.options)
