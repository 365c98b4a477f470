"""Noticing alt text that only repeats the page, which a screen reader would then say twice."""

from difflib import SequenceMatcher

from qacap.metrics.tokenizer import tokenize


def copies(text: str, passage: str, least_share: float = 0.8) -> bool:
    """Whether at least this share of a text's words are a passage's, in the passage's order."""
    own, given = tokenize(text), tokenize(passage)
    blocks = SequenceMatcher(None, own, given, autojunk=False).get_matching_blocks()
    return bool(own) and sum(block.size for block in blocks) >= least_share * len(own)
