"""What `--set` can change in the default recipe."""

from pydantic import Field, PositiveFloat, PositiveInt

from detector.record import Record


class Settings(Record):
    seed: int = Field(0, ge=0)
    epochs: PositiveInt = 6
    face_steps: PositiveInt = 300
    face_pairs: PositiveInt = 8
    face_learning_rate: PositiveFloat = 2e-5
    self_blend_share: float = Field(0.65, ge=0, le=1)
    mask_weight: float = Field(1.0, ge=0)
    folds: int = Field(5, ge=2)
    degraded_copies: int = Field(1, ge=0)
    temporal_steps: PositiveInt = 10
    attention_steps: PositiveInt = 50
    attention_learning_rate: PositiveFloat = 3e-5
    voice_penalty: PositiveFloat = 0.7
    picture_penalty: PositiveFloat = 3.0
