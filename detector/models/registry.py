"""Find trained models by name: those that ship with Unseam, then the user's own. One of them is active."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from detector.analysis import ModelStamp
from detector.errors import ModelError
from detector.models.card import Card
from detector.storage import ASSETS, home, replacing, sha256_of

DEFAULT_MODEL = "default"
CARD_FILE = "model.json"
PROMOTIONS_FILE = "promotions.json"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    card: Card
    sha256: str  # Of the card, which holds the hashes of the weights.

    @property
    def stamp(self) -> ModelStamp:
        return ModelStamp(name=self.name, sha256=self.sha256)

    @property
    def network_key(self) -> str:
        """The same for every calibration of one network."""
        network = self.card.model_dump_json(
            include={"architecture", "options", "inputs", "signals", "weights", "backbones"}
        )
        return hashlib.sha256(network.encode()).hexdigest()[:16]

    def verified_weights(self) -> list[Path]:
        for name, expected in self.card.weights.items():
            if not (self.folder / name).is_file() or sha256_of(self.folder / name) != expected:
                raise ModelError(f"The weights in {self.folder / name} are missing or damaged: restore the file.")
        return [self.folder / name for name in self.card.weights]


def user_models() -> Path:
    return home() / "models"


def model_folders() -> dict[str, Path]:
    folders: dict[str, Path] = {}
    for root in (ASSETS / "models", user_models()):
        for card in sorted(root.glob(f"*/{CARD_FILE}")):
            folders.setdefault(card.parent.name, card.parent)
    return folders


def check_new_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ModelError("A model's name is up to 64 letters, digits, dots and hyphens.")
    if name.casefold() in map(str.casefold, model_folders()):
        raise ModelError(f"A model named {name!r} exists already: choose another name.")


def save_card(card: Card, folder: Path) -> None:
    with replacing(folder / CARD_FILE) as scratch:
        scratch.write_bytes(card.model_dump_json(indent=1).encode() + b"\n")


def promotions() -> list[str]:
    """The models that have been made active and still exist, the active one last."""
    file, folders = home() / PROMOTIONS_FILE, model_folders()
    try:
        names = json.loads(file.read_bytes()) if file.exists() else ()
    except ValueError as error:
        raise ModelError(f"{file} is damaged: delete it, and choose the active model again.") from error
    return [DEFAULT_MODEL, *(name for name in names if name in folders)]


def active_model() -> str:
    return promotions()[-1]


def promote(name: str) -> None:
    if find_checkpoint(name).name != active_model():
        _save_promotions([*promotions(), name])


def undo_promotion() -> None:
    _save_promotions(promotions()[:-1])


def _save_promotions(names: list[str]) -> None:
    with replacing(home() / PROMOTIONS_FILE) as scratch:
        scratch.write_text(json.dumps(names[1:]), encoding="ascii")


def find_checkpoint(model: str | None = None) -> Checkpoint:
    """`model` is a model's name, or the path of a checkpoint folder. Without it, the active model."""
    folders, model = model_folders(), model or active_model()
    folder = folders.get(model, Path(model).absolute())
    if not (folder / CARD_FILE).is_file():
        raise ModelError(f"There is no model named {model!r}: choose from {', '.join(folders)}.")
    try:
        card = Card.model_validate_json((folder / CARD_FILE).read_bytes())
    except ValidationError as error:
        raise ModelError(f"{folder / CARD_FILE} is damaged, or comes from a newer version of Unseam.") from error
    if not card.weights:
        raise ModelError(f"The model {model!r} has no trained weights, so it can't give a verdict.")
    return Checkpoint(folder.name, folder, card, sha256_of(folder / CARD_FILE))
