"""The alt text to use. It never repeats the page, which a screen reader would then say twice."""

from dataclasses import replace
from difflib import SequenceMatcher

from qacap.caption import Caption
from qacap.metrics.tokenizer import tokenize
from qacap.safety.flaws import likely
from qacap.safety.verdict import as_alt_text

_DESCRIBED_ALONE = "With the page's text, the model only repeated it, so it was given none."


def copies(text: str, passage: str, least_share: float = 0.8) -> bool:
    """Whether at least this share of a text's words are a passage's, in the passage's order."""
    own, given = tokenize(text), tokenize(passage)
    blocks = SequenceMatcher(None, own, given, autojunk=False).get_matching_blocks()
    return bool(own) and sum(block.size for block in blocks) >= least_share * len(own)


def is_copy(caption: Caption, context: str) -> bool:
    """Whether a model read the page's text, and only repeated it."""
    return bool(caption.context) and copies(caption.text, context)


def with_stand_in(copy: Caption, alone: Caption) -> Caption:
    """Tell a copy's user what the same model says of the picture `alone`."""
    stand_in = replace(alone, notice=_DESCRIBED_ALONE)
    return replace(
        copy,
        stand_in=stand_in,
        verdict=stand_in.verdict,
        message=stand_in.message,
        notice=stand_in.notice,
    )


def alt_text_to_use(caption: Caption, context: str) -> str | None:
    """None if a person must write it."""
    return None if why_no_alt_text(caption, context) else as_alt_text(caption.stand_in or caption)


def why_no_alt_text(caption: Caption, context: str) -> str | None:
    told = caption.stand_in or caption
    # A short description from the picture alone can share most of its words by chance.
    if copies(told.text, context, least_share=1):
        return 'The text beside it already says what the model sees. Add more, or use alt="".'
    if as_alt_text(told):
        return None
    if "unrecognisable" in likely(told.flaws):
        return "Nothing can be made out in it."
    return "The model is too unsure."
