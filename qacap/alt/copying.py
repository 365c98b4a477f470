"""Noticing alt text that only repeats the page, which a screen reader would then say twice."""

from difflib import SequenceMatcher

from qacap.metrics.tokenizer import tokenize

_LEAST_SHARE = 0.8


def copies(text: str, passage: str) -> bool:
    """Whether at least four fifths of a text's words are a passage's, in the passage's order."""
    own, given = tokenize(text), tokenize(passage)
    blocks = SequenceMatcher(None, own, given, autojunk=False).get_matching_blocks()
    return bool(own) and sum(block.size for block in blocks) >= _LEAST_SHARE * len(own)
