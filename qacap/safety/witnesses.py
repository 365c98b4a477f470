"""Two witnesses: what the reader of the photo says of each name and number in a caption."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from qacap.caption import Caption
from qacap.language.claims import Claim, bare, find_claims
from qacap.reading import PhotoReading
from qacap.safety.flaws import likely
from qacap.safety.stakes import high_stakes

# "read": the reader found it too. "on the page": the page's own text has it. "recognised": the
# captioner is sure of something that needs no print, such as the Eiffel Tower.
Support = Literal["read", "on the page", "recognised", "contradicted", "unsupported"]

# The reader's confidence from which a line is taken at its word.
LEGIBLE_FROM = 0.9
# The captioner's own probability, since a calibrated one is about wording and not about reading.
# It was chosen on drawn labels.
SURE_FROM = 0.55


def weigh_claims(caption: Caption) -> dict[Claim, Support]:
    """Say what supports or contradicts each name and number in a caption's text."""
    claims = find_claims(caption.text)
    is_risky = bool(claims and (caption.looks_like or high_stakes(caption.text)))
    return {claim: _support(claim, caption, is_risky) for claim in claims}


def is_in(phrase: str, texts: Iterable[str]) -> bool:
    """Whether one of the texts has the phrase as whole words, whatever its case and spacing.

    The match is exact, because many medicines differ from another by a letter or two.
    """
    wanted = _joined(_tokens(phrase))
    for tokens in map(_tokens, texts):
        if not wanted or wanted not in _joined(tokens):
            continue
        for start in range(len(tokens)):
            end = start + 1
            while end <= len(tokens) and wanted.startswith(run := _joined(tokens[start:end])):
                if run == wanted:
                    return True
                end += 1
    return False


def _support(claim: Claim, caption: Caption, is_risky: bool) -> Support:
    reading = caption.reading or PhotoReading()
    if _was_read(claim, reading):
        return "read"
    legible = [line.text for line in reading.lines if line.confidence >= LEGIBLE_FROM]
    rival = r"\d" if claim.kind == "number" else r"[^\W\d]{3}"
    is_amount = claim.is_amount
    is_disputed = any(re.search(rival, text) for text in legible)
    # The page may name a person whom no print does, but it cannot overrule a dose on the label.
    if is_in(claim.text, [caption.context]) and not (is_amount and is_disputed):
        return "on the page"
    if is_disputed:
        return "contradicted"
    needs_print = is_amount or claim.kind == "quotation" or is_risky
    if needs_print or "blur" in likely(caption.flaws):
        return "unsupported"
    return "recognised" if _is_sure(claim, caption) else "unsupported"


def _was_read(claim: Claim, reading: PhotoReading) -> bool:
    confirmed = [line.text for line in reading.lines if line.numbers_confirmed]
    if re.search(r"\d", claim.text):
        return is_in(claim.text, confirmed)
    # A name is often printed over several lines.
    lines = [line.text for line in reading.lines]
    return is_in(claim.text, lines) or all(is_in(word, lines) for word in claim.text.split())


def _is_sure(claim: Claim, caption: Caption) -> bool:
    claimed = set(map(bare, claim.text.split()))
    probabilities = [
        word.confidence if word.raw_confidence is None else word.raw_confidence
        for word in caption.words
        if bare(word.text) in claimed
    ]
    return bool(probabilities) and all((each or 0) >= SURE_FROM for each in probabilities)


def _tokens(text: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return re.findall(r"\d*[.,]?\d+(?:[.,]\d+)*|[^\W\d_]+|[$£€¥₹%]", unaccented)


def _joined(tokens: list[str]) -> str:
    """Spaces go, but for those between numbers: "2 5" is not "25"."""
    return re.sub(r"(?<!\d) | (?![\d.,])", "", " ".join(tokens))
