"""The `[network]` table of a context-gru recipe, which is stored with its checkpoint."""

from pydantic import Field

from qacap.models.families.recurrent.settings import WordSettings


class GruSettings(WordSettings):
    """The defaults are those of Yan's paper."""

    width: int = Field(256, ge=1, le=4096)
    encoder_dropout: float = Field(0.25, ge=0, le=0.9)
    decoder_dropout: float = Field(0, ge=0, le=0.9)
    # 0 is the image-only model.
    context_words: int = Field(19, ge=0, le=128)
    beam: int = Field(3, ge=1, le=32)
    brevity: int = Field(10, ge=0, le=128)
    max_words: int = Field(24, ge=1, le=128)
