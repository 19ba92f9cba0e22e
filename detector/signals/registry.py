"""The signals. To add one, write its module with a `SIGNAL`, and list it here."""

from detector.analysis import Kind, SignalName
from detector.models.card import Card
from detector.signals import face, image, sync, voice
from detector.signals.signal import SignalType

SIGNAL_TYPES: dict[SignalName, SignalType] = {
    "face": face.SIGNAL,
    "voice": voice.SIGNAL,
    "image": image.SIGNAL,
    "sync": sync.SIGNAL,
}


def signals_for(card: Card, kind: Kind) -> list[SignalName]:
    """Those of a model's signals that apply to this kind of file."""
    return [name for name in card.signals if kind not in SIGNAL_TYPES[name].not_in(card.inputs)]
