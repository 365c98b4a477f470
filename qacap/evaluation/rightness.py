"""What it means for a whole caption to be right. Every calibration is fitted to this."""

import re
from collections.abc import Sequence
from statistics import mean

from qacap.metrics.inventions import invented_names, invented_objects
from qacap.metrics.tokenizer import tokenize
from qacap.models.encoders.minilm import sentence_vector

# A little stricter than the best match with Flickr8k's experts. See docs/evidence/confidence.md.
RIGHT_FROM = 0.45
# People seldom mention the surroundings, so only the main thing must be among what they name.
_AFTER_SUBJECT = re.compile(r" (?:on|in|at|with|and|is|are|next|near|under|showing) ")


def closeness(caption: str, references: Sequence[str]) -> float:
    """How near the caption's meaning is, on average, to what people wrote of the photo."""
    written, *wanted = (
        sentence_vector(" ".join(tokenize(text))) for text in [caption, *references]
    )
    return mean(float(written @ reference) for reference in wanted)


def is_right(caption: str, references: Sequence[str], printed: Sequence[str] = ()) -> bool:
    """`printed` is the text in the photo, which can bear out a name that no person wrote."""
    is_close = closeness(caption, references) >= RIGHT_FROM
    return is_close and not names_wrong_thing(caption, [*references, *printed])


def names_wrong_thing(caption: str, sources: Sequence[str]) -> bool:
    """A bottle of cola is close in meaning to a bottle of wine, and so is a wrong brand or dose."""
    subject = _AFTER_SUBJECT.split(caption)[0]
    return bool(invented_names(caption, sources) or invented_objects(subject, sources))
