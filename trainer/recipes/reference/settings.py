"""What `--set` can change in the reference recipes. Where a system's authors give a value, it is the default."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)

from trainer.recipes.settings import Settings

Share = Annotated[float, Field(ge=0, lt=1)]
Optimiser = Literal["adam", "adamw"]
Rate = Literal["constant", "restarts", "plateau"]
Best = Literal["loss", "f1", "auc", "last"]


class Fitting(Settings):
    epochs: PositiveInt = 20
    """An epoch draws one window from each file."""
    batch_size: PositiveInt = 32
    accumulate: PositiveInt = 1
    """Batches in each update."""
    micro_batch: NonNegativeInt = 0
    """Windows in memory at once. 0 takes as many of the batch as fit."""
    learning_rate: PositiveFloat = 1e-3
    optimiser: Optimiser = "adam"
    weight_decay: NonNegativeFloat = 0.0
    """Never applied to biases and normalisation."""
    schedule: Rate = "constant"
    """Cosine restarts, or halving when the validation loss stalls."""
    warm_up_epochs: NonNegativeInt = Field(0, validate_default=True)
    restart_epochs: PositiveInt = 10
    """The first cosine cycle. Each later one is twice as long."""
    clip: NonNegativeFloat = 0.0
    """The largest gradient norm. 0 doesn't clip."""
    mixed_precision: bool = False
    """Only where the hardware makes it faster."""
    ema_decay: Share = 0.0
    """Keep a moving average of weights and buffers."""
    keep_best: Best = "loss"
    """The validation figure that picks the epoch to keep."""
    patience: NonNegativeInt = 0
    """Stop after this many epochs without a better one. 0 never stops early."""
    focal_gamma: NonNegativeFloat = 0.0
    """0 is plain cross-entropy."""
    label_smoothing: Share = 0.0
    class_weights: bool = False
    oversample: bool = False
    """Draw genuine and fake files equally often."""
    mixup_alpha: NonNegativeFloat = 0.0
    qat_epoch: NonNegativeInt = 0
    """Later epochs are quantisation-aware, and linear layers are saved as int8. 0 turns that off."""
    qat_rate_share: PositiveFloat = 0.1

    @field_validator("warm_up_epochs")
    @classmethod
    def _not_with_plateau(cls, epochs: int, given: ValidationInfo) -> int:
        if epochs and given.data.get("schedule") == "plateau":
            raise ValueError("it must be 0 with the plateau schedule")
        return epochs


class FrameMlpSettings(Fitting):
    pass


class TemporalCnnSettings(Fitting):
    aggregation: Literal["cnn", "lstm", "gru"] = "cnn"


class ResnetGruSettings(Fitting):
    epochs: PositiveInt = 16
    batch_size: PositiveInt = 8
    mixed_precision: bool = True


class LfccSettings(Fitting):
    schedule: Rate = "plateau"


class UpsamplingSettings(Fitting):
    epochs: PositiveInt = 50
    batch_size: PositiveInt = 40
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 1e-3
    patience: NonNegativeInt = 2
    made_share: float = Field(0.5, ge=0, le=1)
    """The fakes that small decoders make from genuine pictures. The rest are the dataset's."""
    decoder_steps: PositiveInt = 400


class MultimodalSettings(Fitting):
    size: Literal["auto", "full", "compact"] = "auto"
    """Auto is full with a CUDA GPU, and compact without."""
    epochs: PositiveInt = 80
    batch_size: PositiveInt = 16
    accumulate: PositiveInt = 4
    learning_rate: PositiveFloat = 3e-4
    backbone_rate_share: PositiveFloat = 0.1
    optimiser: Optimiser = "adamw"
    weight_decay: NonNegativeFloat = 0.01
    schedule: Rate = "restarts"
    warm_up_epochs: NonNegativeInt = Field(3, validate_default=True)
    clip: NonNegativeFloat = 1.5
    mixed_precision: bool = True
    ema_decay: Share = 0.999
    keep_best: Best = "f1"
    patience: NonNegativeInt = 10
    focal_gamma: NonNegativeFloat = 2.0
    label_smoothing: Share = 0.05
    class_weights: bool = True
    mixup_alpha: NonNegativeFloat = 0.2
    qat_epoch: NonNegativeInt = 40
    augment: bool = True
    """Flips, JPEG, colour, rotation and noise."""
    frozen_tensors: NonNegativeInt = 20
    """The backbone's first, of 211."""
    unfreeze_epoch: NonNegativeInt = 3
    """After it, ten more of them thaw in each epoch."""
