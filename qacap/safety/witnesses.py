"""Three witnesses, the captioner, the print and the photo's look, check and mend each other."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal

from qacap.caption import Caption
from qacap.language.claims import DRUG, Claim, bare, find_claims, values_in
from qacap.language.words import folded, is_word, with_spaces
from qacap.metrics.vocabulary import find_mentions, supported_objects
from qacap.reading import PhotoReading
from qacap.safety.flaws import likely
from qacap.safety.rewording import as_plain_text, leave_out
from qacap.safety.stakes import (
    CHEMICAL,
    CONTAINERS,
    CONTENTS,
    MEDICINE,
    MONEY,
    high_stakes,
    is_medicine,
    topic_to_warn_of,
)

# "read": the reader found it too. "on the page": the page's own text has it. "recognised": the
# captioner is sure of something that needs no print, such as the Eiffel Tower.
Support = Literal["read", "on the page", "recognised", "contradicted", "unsupported"]
_UNSAID = ("contradicted", "unsupported")

# The reader's confidence from which a line is taken at its word.
LEGIBLE_FROM = 0.9
# The captioner's own probability, since a calibrated one is about wording and not about reading.
# It was chosen on drawn labels.
SURE_FROM = 0.55
# The calibrated confidence from which a caption is "probably" right.
LIKELY_FROM = 0.6
# The share of letters that two spellings of one word have in common: "Corona" and "Carana".
_ALIKE_FROM, _LEAST_PART = 0.66, 5
# The share of the vote that a look needs: alone, if the caption has it too, and if the print has.
_LOOK_FROM, _WRITTEN_LOOK_FROM, _PRINTED_LOOK_FROM = 0.75, 0.5, 0.25
_CLOSER_FROM = 0.9  # for "Pepsi" in place of "soda" beside a caption, and against the print
# Any caption says more than these.
_TOO_WIDE = ("clothing", "a room", "a building", "a floor", "a wall", "a table", "a desk")
_NOTE_VALUE = re.compile(r"[$£€]\d+|\w+(?: (?:dollar|euro|pound)s?)+", re.I)


def weigh_claims(caption: Caption) -> dict[Claim, Support]:
    """Say what supports or contradicts each name and number in a caption's text."""
    topics = {*caption.looks_like, *high_stakes(caption.text)}
    is_risky = not topics.isdisjoint((MEDICINE, CHEMICAL, MONEY))
    weighed: dict[Claim, Support] = {}
    for claim in find_claims(caption.text):
        support = _support(claim, caption, is_risky)
        if support in _UNSAID and claim.kind == "name" and not is_risky:
            weighed |= _word_by_word(claim, caption) or {claim: support}
        else:
            weighed[claim] = support
    return weighed


def supported_text(caption: Caption) -> tuple[str, bool]:
    """The caption without what no witness supports, and whether any of it had to go."""
    words = as_plain_text(caption.text).split()
    if caption.reading and not is_medicine(caption):
        printed = _printed_words(caption.reading, LEGIBLE_FROM)
        for claim in find_claims(" ".join(words)):
            for at in range(claim.start, claim.end):
                words[at] = _respelt(words[at], printed)
    weighed = weigh_claims(replace(caption, text=" ".join(words)))
    unsaid = [each for each in weighed if weighed[each] in _UNSAID]
    if contents := _outvoted_contents(" ".join(words), caption):
        apart = (e for e in unsaid if e.end <= contents.start or e.start >= contents.end)
        unsaid = [*apart, contents]
    # A dose that was read is told with the print around it, which may say "per 5 ml".
    doses = [e for e in weighed if e.is_amount and e not in unsaid and is_medicine(caption)]
    return leave_out(words, [*unsaid, *doses]), bool(unsaid)


def things_seen(caption: Caption) -> list[str]:
    """What the photo looks like surely enough to be told, with the closest name first."""

    def is_seen(name: str, share: float) -> bool:
        if share >= _PRINTED_LOOK_FROM and _is_printed(name, caption):
            return True
        is_written = _has_words(caption.text, name) or _objects(name) & _objects(caption.text)
        return share >= (_WRITTEN_LOOK_FROM if is_written else _LOOK_FROM)

    # A kind has the votes of its closer names too, and comes after them where it has no others.
    by_share = sorted(caption.resembles.items(), key=lambda each: -each[1])
    return [name for name, share in by_share if is_seen(name, share)][::-1]


def looks_so(caption: Caption, said: str) -> bool:
    """Whether what is `said` names anything that the photo looks at all like."""
    terms = (each.term for each in find_mentions(", ".join(caption.resembles)))
    akin = {name for e in terms for name in (e.supports if e.is_general else [e.object])}
    return bool(akin & _objects(said)) or any(_has_words(said, e) for e in caption.resembles)


def look_to_tell(caption: Caption, said: str) -> str:
    """The closest name for the photo's look, if it adds to what is `said` and is not outvoted."""
    seen = things_seen(caption)
    # Bleach looks like milk.
    if not seen or topic_to_warn_of(caption) in (CHEMICAL, MEDICINE):
        return ""
    is_close = not said or caption.resembles[seen[0]] >= _CLOSER_FROM
    look = seen[0] if is_close else seen[-1]
    is_known = _has_words(said, look) if look[0].isupper() else looks_so(caption, said)
    rivals = _objects(_legible_print(caption)) - supported_objects(look)
    # One carton looks much like another, so only its print can tell milk from yogurt.
    is_contents = look == _without_article(look) and not _is_printed(look, caption)
    is_weak = is_contents and caption.resembles[look] < _CLOSER_FROM
    is_outvoted = rivals if is_weak else rivals & _objects(said)
    return "" if is_known or is_outvoted or (said and look in _TOO_WIDE) else look


def _has_words(text: str, thing: str) -> bool:
    return all(is_in(word, [text]) for word in _without_article(thing).split())


def _without_article(thing: str) -> str:
    return re.sub("^(?:an?|the) ", "", thing)


def _objects(text: str) -> set[str]:
    return {each.term.object for each in find_mentions(text)}


def _legible_print(caption: Caption) -> str:
    return " ".join(_printed_words(caption.reading or PhotoReading(), LEGIBLE_FROM))


def _is_printed(thing: str, caption: Caption) -> bool:
    name = Claim("name", 0, 0, _without_article(thing))
    return _was_read(name, caption.reading or PhotoReading(), is_exact=False)


def _outvoted_contents(text: str, caption: Caption) -> Claim | None:
    """The "beans" of "a can of Heinz beans", if the print or the look says soup, and not beans."""
    if not (found := CONTENTS.search(text)) or high_stakes(found[1]):
        return None
    common = list(takewhile(str.islower, reversed(found[1].split())))[::-1]
    if not common or _is_printed(common[-1], caption):
        return None
    mentions = find_mentions(" ".join(common))
    noun = " ".join(common[mentions[-1].words.start if mentions else -1 :])
    looks = (name for name, share in caption.resembles.items() if share >= _WRITTEN_LOOK_FROM)
    printed = _legible_print(caption)
    others = _objects(", ".join([printed, *looks])) - _objects(CONTAINERS)
    # A captioner that is unsure has only guessed at what a label with other words on it holds.
    is_guess = printed and caption.is_calibrated and (caption.confidence or 0) < LIKELY_FROM
    is_borne_out = _objects(noun) & others or looks_so(caption, noun)
    if is_borne_out or not (is_guess or (mentions and others)):
        return None
    end = len(text[: found.end(1)].split())
    return Claim("name", end - len(common), end, " ".join(common))


def is_misreading(printed: str, word: str) -> bool:
    """Whether the reader may have made `printed` of this word, as "psi" of "Pepsi" on a can."""
    printed, word = ("".join(filter(str.isalnum, folded(each))) for each in (printed, word))
    if printed.removesuffix("s") == word.removesuffix("s"):
        return True
    if min(len(printed), len(word)) < 3 or not (printed + word).isalpha():
        return False
    if len(printed) >= len(word) / 2 and printed in word:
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
    is_seen = not is_risky and claim.kind == "name" and is_in(claim.text, things_seen(caption))
    if _was_read(claim, reading, is_exact, is_seen or _is_sure(claim, caption)):
        return "read"
    if is_seen:
        return "recognised"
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


def _word_by_word(claim: Claim, caption: Caption) -> dict[Claim, Support]:
    """Of a name that was read in part, the rest is told only if the captioner is sure of it."""
    words, reading = caption.text.split(), caption.reading or PhotoReading()
    is_contents = words[claim.start - 1 : claim.end] == ["of", words[claim.start]]
    if is_contents and any(each.is_claim for each in find_mentions(claim.text)):
        return {claim: "recognised"}  # "a bag of Chips" has a capital, and no name
    each_word = [Claim("name", at, at + 1, bare(words[at])) for at in range(claim.start, claim.end)]
    read = [
        each
        for each in each_word
        if each.text[3:] and _was_read(each, reading, False, _is_sure(each, caption))
    ]
    is_rest_sure = all(_is_sure(each, caption) for each in each_word if each not in read)
    rest: Support = "recognised" if is_rest_sure else "contradicted"
    return {each: "read" if each in read else rest for each in each_word} if read else {}


def _was_read(claim: Claim, reading: PhotoReading, is_exact: bool, is_likely: bool = True) -> bool:
    """Three letters fit too many names to bear out one that is not likely on other grounds."""
    confirmed = [line.text for line in reading.lines if line.numbers_confirmed]
    # A banknote shows its value alone, as "20" or "TWENTY".
    if _NOTE_VALUE.fullmatch(claim.text):
        values = (values_in(each) for each in confirmed if _NOTE_VALUE.fullmatch(f"{each} euro"))
        if is_in(claim.text, confirmed) or set().union(*values) == values_in(claim.text):
            return True
    if re.search(r"\d", claim.text):
        return is_in(claim.text, confirmed)
    lines, printed = [line.text for line in reading.lines], _printed_words(reading, 0)
    printed = [each for each in printed if is_likely or each[3:]]
    letters = ["".join(filter(str.isalpha, folded(each))) for each in lines]

    def has(word: str) -> bool:
        if is_in(word := bare(word), lines):
            return True
        # Most of a long word is enough, where a curve or the photo's edge hides the rest.
        size, plain = max(_LEAST_PART, round(_ALIKE_FROM * len(word))), folded(word)
        parts = [plain[at : at + size] for at in range(len(plain) - size + 1)]
        is_near = any(is_misreading(each, word) for each in printed) or any(
            part in each for part in parts for each in letters
        )
        return is_near and is_word(word) and not is_exact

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
    known = (e for e in printed if is_word(e) and e[0].lower() == plain[0].lower())
    known = (each for each in known if not DRUG.search(each))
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
