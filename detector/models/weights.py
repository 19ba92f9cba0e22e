"""Write and read the tensors of a checkpoint. Loading is strict, and never unpickles."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor

from detector.analysis import SignalName
from detector.errors import ModelError
from detector.models.card import PART_SIGNALS, Card
from detector.models.networks.base import Network, build_network
from detector.models.registry import CARD_FILE, Checkpoint
from detector.storage import replacing, sha256_of


def save_checkpoint(network: Network, card: Card, folder: Path) -> Card:
    """One float16 file for each part. Returns the card as written, with the weights' hashes and counts."""
    state, files = network.state_dict(), defaultdict[str, dict[str, Tensor]](dict)
    for name in sorted(network.trained_names()):
        tensor = state[name].cpu().contiguous()
        files[f"{name.partition('.')[0]}.safetensors"][name] = tensor.half() if tensor.is_floating_point() else tensor
    for file, tensors in files.items():
        with replacing(folder / file) as scratch:
            scratch.write_bytes(save(tensors))  # `save_file` would make it unreadable to other users.
    facts = {
        "weights": {file: sha256_of(folder / file) for file in files},
        "parameters": sum(p.numel() for p in network.parameters()),
        "trained_parameters": sum(p.numel() for p in network.parameters() if p.requires_grad),
    }
    card = card.model_copy(update=facts)
    save_card(card, folder)
    return card


def save_card(card: Card, folder: Path) -> None:
    with replacing(folder / CARD_FILE) as scratch:
        scratch.write_bytes(card.model_dump_json(indent=1).encode() + b"\n")


def load_network(checkpoint: Checkpoint, signals: Sequence[SignalName] | None = None) -> Network:
    """With the parts for `signals`, or all of them."""
    card = checkpoint.card.model_copy(update={"signals": list(signals or checkpoint.card.signals)})
    unwanted = {part for part, signal in PART_SIGNALS.items() if signal not in card.signals}
    files = [file for file in checkpoint.verified_weights() if file.stem not in unwanted]
    stored = {name: tensor for file in files for name, tensor in load_file(file).items()}
    network = build_network(card)
    state = network.state_dict()
    if stored.keys() != network.trained_names() or any(t.shape != state[name].shape for name, t in stored.items()):
        raise ModelError(f"The weights of {checkpoint.name!r} don't match its architecture, so it can't be used.")
    network.load_state_dict(state | stored)
    return network.eval().requires_grad_(False)
