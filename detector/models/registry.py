"""Find trained models by name: those that ship with Unseam, then the user's own."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from detector.analysis import ModelStamp
from detector.errors import ModelError
from detector.models.card import Card
from detector.storage import ASSETS, home, sha256_of

DEFAULT_MODEL = "default"
CARD_FILE = "model.json"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    card: Card
    sha256: str  # Of the card, which holds the hashes of the weights.

    @property
    def stamp(self) -> ModelStamp:
        return ModelStamp(name=self.name, sha256=self.sha256)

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


def find_checkpoint(model: str) -> Checkpoint:
    """`model` is a model's name, or the path of a checkpoint folder."""
    folders = model_folders()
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
