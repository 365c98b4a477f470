"""The `[network]` table of a `transformers` recipe, which is stored with its checkpoint."""

from typing import Self

from pydantic import Field, model_validator

from qacap.settings import Settings


class TransformersSettings(Settings):
    """Keys that the `smolvlm` family also has mean the same here."""

    backbone: str = Field(min_length=1)
    revision: str = "main"
    # Each photo is squashed to this square, so that all have the same number of image tokens.
    tile_size: int = Field(default=512, ge=16, le=2048)
    # None is the model's usual prompt.
    instruction: str | None = None
    rank: int = Field(default=8, ge=1, le=256)
    alpha: float = Field(default=8, gt=0)
    strength: float = Field(default=1, gt=0, le=1)
    first_layer: int = Field(default=0, ge=0)
    target_modules: tuple[str, ...] = Field(
        default=("q_proj", "k_proj", "v_proj", "o_proj"), min_length=1
    )
    vision_rank: int = Field(default=0, ge=0, le=256)
    brighten: bool = False
    turn_upright: bool = False

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.turn_upright and not self.vision_rank:
            raise ValueError("turn_upright needs a vision_rank")
        return self
