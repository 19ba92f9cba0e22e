"""What `--set` can change in the default recipe."""

from pydantic import Field, PositiveFloat, PositiveInt

from detector.record import Record


class Settings(Record):
    seed: int = Field(0, ge=0)
    epochs: PositiveInt = 10
    face_steps: PositiveInt = 250
    face_pairs: PositiveInt = 8
    face_learning_rate: PositiveFloat = 4e-5
    self_blend_share: float = Field(0.55, ge=0, le=1)
    patch_share: float = Field(0.5, gt=0.1, le=1)
    mask_weight: float = Field(1.0, ge=0)
