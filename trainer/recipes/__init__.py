"""Ways to train a model. To add one, write its settings and its `train`, and list them here."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from trainer.data.sample import DataError
from trainer.recipes.default.settings import DefaultSettings
from trainer.recipes.reference import settings as reference
from trainer.recipes.settings import Settings


@dataclass(frozen=True)
class Recipe:
    summary: str
    settings: type[Settings]
    train_function: str
    """Named, so that listing recipes needs no torch. It gets the training and validation samples, the settings and a
    folder in which to resume, and returns `Trained`."""
    cross_validates: bool = False  # It needs no validation files set aside.
    reads_features: bool = False

    @property
    def train(self) -> Any:
        return pkgutil.resolve_name(f"trainer.recipes.{self.train_function}")

    def settings_from(self, overrides: Mapping[str, Any]) -> Settings:
        try:
            return self.settings.model_validate(overrides)
        except ValidationError as error:
            problem, names = error.errors()[0], ", ".join(self.settings.model_fields)
            raise DataError(
                f"Setting {problem['loc'][0]}: {problem['msg'].lower()}. The settings are {names}."
            ) from error


RECIPES = {
    "default": Recipe(
        "Faces, speech and generated pictures. The best on files that it has never seen.",
        DefaultSettings,
        "default.recipe:train",
        cross_validates=True,
    ),
    "multimodal": Recipe(
        "Video and speech: EfficientNet, MFCCs and measurements, joined by a transformer.",
        reference.MultimodalSettings,
        "reference.multimodal:train",
    ),
    "temporal-cnn": Recipe(
        "Face video: frozen ResNeXt-50 features, read in order by a CNN, LSTM or GRU.",
        reference.TemporalCnnSettings,
        "reference.recipes:train_temporal_cnn",
    ),
    "frame-mlp": Recipe(
        "Face video: the same features, one frame at a time.",
        reference.FrameMlpSettings,
        "reference.recipes:train_frame_mlp",
    ),
    "resnet-gru": Recipe(
        "Video and speech: frozen ResNet-50 features, with a GRU and an LSTM over MFCCs.",
        reference.ResnetGruSettings,
        "reference.recipes:train_resnet_gru",
    ),
    "lfcc-bilstm": Recipe(
        "Speech or feature tables: LFCCs, a two-way LSTM and attention.",
        reference.LfccSettings,
        "reference.recipes:train_lfcc_bilstm",
        reads_features=True,
    ),
    "upsampling-cnn": Recipe(
        "Generated pictures: a small CNN that looks for the traces of upsampling.",
        reference.UpsamplingSettings,
        "reference.upsampling:train",
    ),
}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise DataError(f"There is no recipe named {name!r}: choose from {', '.join(RECIPES)}.")
    return RECIPES[name]
