"""Two witnesses, the captioner and the reader of print: each checks and mends the other."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Literal

from qacap.caption import Caption
from qacap.language.claims import DRUG, Claim, bare, find_claims, values_in
from qacap.language.words import folded, is_word, with_spaces
from qacap.reading import PhotoReading
from qacap.safety.flaws import likely
from qacap.safety.rewording import as_plain_text, leave_out
from qacap.safety.stakes import CHEMICAL, MEDICINE, MONEY, high_stakes, is_medicine

# "read": the reader found it too. "on the page": the page's own text has it. "recognised": the
# captioner is sure of something that needs no print, such as the Eiffel Tower.
Support = Literal["read", "on the page", "recognised", "contradicted", "unsupported"]

# The reader's confidence from which a line is taken at its word.
LEGIBLE_FROM = 0.9
# The captioner's own probability, since a calibrated one is about wording and not about reading.
# It was chosen on drawn labels.
SURE_FROM = 0.55
# The share of letters that two spellings of one word have in common: "Corona" and "Carana".
_ALIKE_FROM = 0.66
_NOTE_VALUE = re.compile(r"[$£€]\d+|\w+(?: (?:dollar|euro|pound)s?)+", re.I)


def weigh_claims(caption: Caption) -> dict[Claim, Support]:
    """Say what supports or contradicts each name and number in a caption's text."""
    topics = {*caption.looks_like, *high_stakes(caption.text)}
    is_risky = not topics.isdisjoint((MEDICINE, CHEMICAL, MONEY))
    return {claim: _support(claim, caption, is_risky) for claim in find_claims(caption.text)}


def supported_text(caption: Caption) -> tuple[str, bool]:
    """The caption without what no witness supports, and whether any of it had to go."""
    words = as_plain_text(caption.text).split()
    if caption.reading and not is_medicine(caption):
        printed = _printed_words(caption.reading, LEGIBLE_FROM)
        for claim in find_claims(" ".join(words)):
            for at in range(claim.start, claim.end):
                words[at] = _respelt(words[at], printed)
    weighed = weigh_claims(replace(caption, text=" ".join(words)))
    unsaid = [each for each in weighed if weighed[each] in ("contradicted", "unsupported")]
    # A dose that was read is told with the print around it, which may say "per 5 ml".
    doses = [e for e in weighed if e.is_amount and e not in unsaid and is_medicine(caption)]
    return leave_out(words, [*unsaid, *doses]), bool(unsaid)


def is_misreading(printed: str, word: str) -> bool:
    """Whether the reader may have made `printed` of this word, as "psi" of "Pepsi" on a can."""
    printed, word = ("".join(filter(str.isalnum, folded(each))) for each in (printed, word))
    if printed.removesuffix("s") == word.removesuffix("s"):
        return True
    if min(len(printed), len(word)) < 3 or not (printed + word).isalpha():
        return False
    if len(printed) >= len(word) / 2 and (word.startswith(printed) or word.endswith(printed)):
        return True
    if len(word) <= 3 or abs(len(printed) - len(word)) > 1 or is_word(printed):
        return False
    return SequenceMatcher(None, printed, word).ratio() >= _ALIKE_FROM


def is_in(phrase: str, texts: Iterable[str]) -> bool:
    """Whether one of the texts has the phrase as whole words, whatever its case and spacing."""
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
    # Many medicines differ from another by a letter or two.
    is_exact = is_medicine(caption) or MEDICINE in high_stakes(caption.text)
    if _was_read(claim, reading, is_exact):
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
    is_known = all(map(is_word, re.findall(r"[^\W\d_]{4,}", claim.text)))
    return "recognised" if is_known and _is_sure(claim, caption) else "unsupported"


def _was_read(claim: Claim, reading: PhotoReading, is_exact: bool) -> bool:
    confirmed = [line.text for line in reading.lines if line.numbers_confirmed]
    # A banknote shows its value alone, as "20" or "TWENTY".
    if _NOTE_VALUE.fullmatch(claim.text):
        values = (values_in(each) for each in confirmed if _NOTE_VALUE.fullmatch(f"{each} euro"))
        if is_in(claim.text, confirmed) or set().union(*values) == values_in(claim.text):
            return True
    if re.search(r"\d", claim.text):
        return is_in(claim.text, confirmed)
    lines, printed = [line.text for line in reading.lines], _printed_words(reading, 0)

    def has(word: str) -> bool:
        is_near = not is_exact and is_word(bare(word))
        return is_in(bare(word), lines) or (
            is_near and any(is_misreading(e, word) for e in printed)
        )

    # A name is often printed over several lines.
    return is_in(claim.text, lines) or all(map(has, claim.text.split()))


def _printed_words(reading: PhotoReading, least_confidence: float) -> list[str]:
    lines = (line.text for line in reading.lines if line.confidence >= least_confidence)
    return re.findall(r"[^\W\d_]+(?:['’]s)?", with_spaces(" ".join(lines)))


def _respelt(word: str, printed: list[str]) -> str:
    """The captioner's scrap takes the reader's word: "Progreso" becomes "Progresso"."""
    plain = bare(word)
    if len(plain) < 5 or not plain.isalpha() or is_word(plain) or is_in(plain, printed):
        return word
    known = (each for each in printed if is_word(each) and not DRUG.search(each))
    return word.replace(plain, next((e.title() for e in known if is_misreading(plain, e)), plain))


def _is_sure(claim: Claim, caption: Caption) -> bool:
    claimed = set(map(bare, claim.text.split()))
    probabilities = [
        word.confidence if word.raw_confidence is None else word.raw_confidence
        for word in caption.words
        if bare(word.text) in claimed
    ]
    return bool(probabilities) and all((each or 0) >= SURE_FROM for each in probabilities)


def _tokens(text: str) -> list[str]:
    return re.findall(r"\d*[.,]?\d+(?:[.,]\d+)*|[^\W\d_]+|[$£€¥₹%]", folded(text))


def _joined(tokens: list[str]) -> str:
    """Spaces go, but for those between numbers: "2 5" is not "25"."""
    return re.sub(r"(?<!\d) | (?![\d.,])", "", " ".join(tokens))
