"""What it means for a whole caption to be right. Every calibration is fitted to this."""

from collections.abc import Sequence
from statistics import mean

from qacap.metrics.tokenizer import tokenize
from qacap.models.encoders.minilm import sentence_vector

# A little stricter than the best match with Flickr8k's experts. See docs/evidence/confidence.md.
RIGHT_FROM = 0.45


def closeness(caption: str, references: Sequence[str]) -> float:
    """How near the caption's meaning is, on average, to what people wrote of the photo."""
    written, *wanted = (
        sentence_vector(" ".join(tokenize(text))) for text in [caption, *references]
    )
    return mean(float(written @ reference) for reference in wanted)


def is_right(caption: str, references: Sequence[str]) -> bool:
    return closeness(caption, references) >= RIGHT_FROM
