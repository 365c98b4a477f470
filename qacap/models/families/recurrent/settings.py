"""What the `[network]` tables of the networks that write whole words have in common."""

from pydantic import Field

from qacap.models.encoders.siglip import REPO, REVISION
from qacap.settings import Settings


class WordSettings(Settings):
    backbone: str = REPO
    revision: str = REVISION
    beam: int = Field(2, ge=1, le=32)
    max_words: int = Field(16, ge=1, le=128)
    # Training adds each word that it sees at least `min_count` times.
    min_count: int = Field(5, ge=1)
    vocabulary: str = ""
