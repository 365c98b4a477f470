"""The `[network]` table of an AoANet recipe, which is stored with its checkpoint."""

from typing import Self

from pydantic import Field, model_validator

from qacap.models.families.recurrent.settings import WordSettings


class AoaSettings(WordSettings):
    """The defaults are those of Huang et al. (2019)."""

    width: int = Field(1024, ge=1, le=4096)
    layers: int = Field(6, ge=0, le=48)
    heads: int = Field(8, ge=1)
    attention_dropout: float = Field(0.1, ge=0, le=0.9)
    gate_dropout: float = Field(0.3, ge=0, le=0.9)
    decoder_dropout: float = Field(0.5, ge=0, le=0.9)

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        return self
