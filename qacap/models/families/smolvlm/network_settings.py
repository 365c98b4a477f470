"""The `[network]` table of a SmolVLM recipe, which is stored with its checkpoint."""

from typing import Literal, Self

from pydantic import Field, model_validator

from qacap.settings import Settings

TILE_SIZE = 512


class AdapterSettings(Settings):
    """The keys that the `transformers` family has too."""

    rank: int = Field(default=8, ge=1, le=256)
    alpha: float = Field(default=8, gt=0)
    # The share of the learnt update that is used for captioning. The rest is the base model's.
    strength: float = Field(default=1, gt=0, le=1)
    # The rank of an adapter in the vision encoder, which `[[encoder]]` phases train. 0 is none.
    vision_rank: int = Field(default=0, ge=0, le=256)
    # Two additions to the paper, each done to the photo before it is encoded.
    brighten: bool = False
    turn_upright: bool = False

    @model_validator(mode="after")
    def _can_turn(self) -> Self:
        if self.turn_upright and not self.vision_rank:
            raise ValueError("turn_upright needs a vision_rank")
        return self


class SmolVlmSettings(AdapterSettings):
    """The base model, the prompt and the shape of the adapters."""

    backbone: str = "HuggingFaceTB/SmolVLM-500M-Instruct"
    revision: str = "753c1752602b5e739af7a7fa6947a635051897a3"
    tile_size: Literal[512] = 512
    instruction: str = "Describe this image in one short sentence."
    # The captions that are tried side by side, of which the likeliest is kept.
    beam: int = Field(default=1, ge=1, le=16)
    # Layers below this stay frozen, so they need no gradients.
    first_layer: int = Field(default=12, ge=0, le=31)
    # Hidden units of a restorer after the connector. 0 is none.
    restorer_width: int = Field(default=0, ge=0, le=8192)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.vision_rank and self.restorer_width:
            raise ValueError("choose vision_rank or restorer_width, not both")
        return self


class QuestionSettings(SmolVlmSettings):
    instruction: str = "Give a very brief answer."
    restorer_width: Literal[0] = 0


class ContextSettings(SmolVlmSettings):
    instruction: str = "Write alt text that says what this image shows."
    restorer_width: Literal[0] = 0
    vision_rank: Literal[0] = 0
    context_words: int = Field(60, ge=1, le=500)
    # A sentence of the context is read if SigLIP finds it at least this close to the picture.
    relevant_from: float = Field(0.03, ge=-1, le=1)
