"""Choosing which of the print in a photo its user hears at once. The rest is read on request.

What is told is made of phrases. A phrase is one line, or lines that follow each other in one
paragraph, so that words which were not neighbours are never heard as if they were.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import pairwise
from math import exp, log
from statistics import median

from qacap.language.claims import AMOUNT, DATE, DOSE, DRUG, UNIT
from qacap.language.speech import spoken
from qacap.language.words import (
    as_two_words,
    frequency,
    is_ordinary,
    is_word,
    likeliest_word,
    with_spaces,
)
from qacap.metrics.vocabulary import find_mentions, supported_objects
from qacap.reading import READABLE_FROM, PhotoReading, TextLine
from qacap.safety.witnesses import LEGIBLE_FROM, is_in, is_misreading

# A logistic model of the phrases that people call things by, from scripts/build/phrase_weights.py.
_WEIGHTS = {
    "any": 1.02,
    "height": 1.56,
    "doubt": -1.16,
    "rivals": -0.79,
    "names a thing": 1.01,
    "has a number": -0.54,
    "starts small": -0.6,
}
_NAME_FROM, _SECOND_NAME_FROM, _RARE_NAME_FROM = 0.2, 0.35, 0.6
# A number with no unit must be this many times as tall as any word, as on a display or a banknote.
_LONE_NUMBER_FROM = 1.5
# In heights of the usual line: a heading, and the name on a pack or a cover.
_HEADING_FROM, _TITLE_FROM = 1.4, 2.2
_CLEAR_FROM, _LARGE_FROM = 0.97, 0.06  # a confidence, and a share of the photo
_MOST_PHRASES, _PAGE_FROM_WORDS, _PROSE_FROM_WORDS = 3, 45, 5

has_letters = re.compile(r"[^\W\d]{3}").search
_LETTERS = re.compile(r"[^\W\d_]+(?:['’][a-zA-Z]{1,2}\b)?")
# "NO" above "PEANUTS", "SUGAR" above "FREE" and "250 mg" above "per 5 ml" are each one statement.
_RUNS_ON = re.compile(r"(?:^no|\bcontains no|\bnot|n['’]t|\bnever|\bwithout|free from):?$", re.I)
_RUNS_BACK = re.compile(r"free\W*$|per\b", re.I)
_PART_OF_A_NEGATION = re.compile(r"\W*(?:n|no|non|o|ot|on|n?['’]?t|f|fr|fre|ever|out)\W*", re.I)
_NUMBER = re.compile(
    rf"(?:\b[a-z]{{1,2}}|[$£€¥₹] ?|\.)?\d[\d.,:/ol-]*(?: ?(?:{UNIT.pattern})(?![a-z]))?", re.I
)
# Quotation marks go too, so that no print can end the quotation and speak in qacap's voice.
_NOT_SPOKEN = re.compile(r"""[^\w\s.,:;!?%&+@/'’$£€¥₹°=\u00d7\u2013-]|_|\.{2,}""")
_SAYS_NOTHING = re.compile(
    r"(?:(?:made|with|brand|new|net|wt|weight|the|and|of|in|for|by|to|or|a|since|servings?|enter|"
    r"shift|ctrl|alt|esc|delete|insert|space|backspace|file|edit|view|favorites|tools|help|"
    r"caps|lock|tab|ok|inc|com|www|our|you|your)\b\W*)+",
    re.I,
)
_LOOSE_ENDS = re.compile(
    r"^(?:and|or|with|of) |(?: (?:and|or|with|of|at|to|the|by|for|in))+$", re.I
)
_EXPIRY = re.compile(r"\bexp|\b(?:use|sell|best) ?(?:by|before|if)", re.I)

# The endings of the international names of drugs. A common word that ends so is no drug.
_INGREDIENT = re.compile(
    r"\b[a-z]{5,}(?:[aeiou]ne|ide|ate|ole?|in|an|am|ir|ac|ase|ose|il|ium|fen|[ai]b)\b|"
    r"\b[a-z]+ic acid|\bvitamin [a-k]\d*\b",
    re.I,
)
_PER_QUANTITY = re.compile(r"\w+ \d+ ?(?:ml|g) \w+:?$", re.I)
_RARE_BELOW = 3.4
_NOT_A_BRAND = re.compile(
    r"tablet|capsul|pharm|labor|scored|coated|chewable|inject|ampoule|s[yi]rup|ointment|topical|"
    r"suspension|hydrate$|^oral$|^cream$",
    re.I,
)

_KINDS_OF_PRINT = {
    "receipt": r"sub ?total|\btotal|\btax\b|\bvat\b|\bchange\b|\bcash\b|\breceipt|thank you",
    "screen": r"windows|click|computer|http|install|restart|password|software|microsoft|\bcancel",
    "label": r"nutrition|ingredients|calories|serving size|net wt|directions|microwave",
}


@dataclass(frozen=True)
class Phrase:
    """Print as it is said, and the lines that it was made from."""

    text: str
    lines: tuple[TextLine, ...]
    is_whole: bool = True  # whether no scrap was left off its ends

    @property
    def height(self) -> float:
        return max(line.height for line in self.lines)


def legible_lines(reading: PhotoReading) -> list[TextLine]:
    """The lines that hold a word or an amount, and that the reader is sure of."""
    return [
        line
        for line in reading.lines
        if line.confidence >= LEGIBLE_FROM
        and (AMOUNT.search(line.text) or any(len(e) > 2 and is_word(e) for e in _words(line.text)))
    ]


def kind_of_page(reading: PhotoReading) -> str | None:
    """A word for print that is too long to tell and has no name above it, such as "menu"."""
    text = with_spaces(" ".join(line.text for line in reading.lines)).lower()
    cues = {kind: len(set(re.findall(each, text))) for kind, each in _KINDS_OF_PRINT.items()}
    if cues["receipt"] >= 3:
        return "receipt"
    prose = sum(len(line.text.split()) >= _PROSE_FROM_WORDS for line in reading.lines)
    if len(text.split()) < _PAGE_FROM_WORDS and prose < 3:
        return None
    usual = median(line.height for line in reading.lines)
    titles = (line for line in reading.lines if has_letters(line.text))
    if any(line.height > _TITLE_FROM * usual for line in titles):
        return None
    if cues[kind := max(("label", "screen"), key=cues.__getitem__)] >= 2:
        return kind
    foods = {"meat", "fish", "chicken", "salad", "soup", "cheese", "sandwich", "pizza", "rice"}
    dishes = sum(not foods.isdisjoint(supported_objects(line.text)) for line in reading.lines)
    is_recipe = re.search(r"\b(?:tsp|tbsp|teaspoons?|tablespoons?|preheat|stir)\b", text)
    return "menu" if dishes >= max(5, len(reading.lines) / 4) and not is_recipe else "page"


def names_on(reading: PhotoReading, said: str, most_words: int, seen: str = "") -> list[Phrase]:
    """The likeliest names that add to what is `said`, and any date that the thing is good until.

    The words for what is `seen` in the photo may mend scraps, as the said ones may.
    """
    phrases = phrases_in(reading, f"{said} {seen}")
    tallest = _tallest_word(reading)

    def chance_of_a_name(phrase: Phrase) -> float:
        if not has_letters(phrase.text):
            return len(phrase.text) > 1 and phrase.height >= _LONE_NUMBER_FROM * tallest
        traits = traits_of(phrase, phrases).items()
        return 1 / (1 + exp(-sum(_WEIGHTS[name] * value for name, value in traits)))

    chosen: list[Phrase] = []
    is_borne_out = False
    rated = [(chance_of_a_name(each), each) for each in phrases]
    for chance, each in sorted(rated, key=lambda pair: pair[0], reverse=True):
        # Once the user has heard one name, a second is more often a slogan, or a scrap if rare.
        least = _SECOND_NAME_FROM if is_borne_out or (said and chosen) else _NAME_FROM
        if is_borne_out and any(map(_is_rare, _words(each.text))):
            least = _RARE_NAME_FROM
        if chance < least or len(chosen) == _MOST_PHRASES or _is_out_of_prose(each):
            continue
        told = " ".join(each.text for each in chosen)
        is_borne_out |= bool(said) and is_covered(each.text, said)
        start = _start_of(each, most_words - len(told.split()))
        if start and not is_covered(start.text, f"{said} {told}"):
            chosen.append(start)
    dated = (each for each in phrases if _EXPIRY.search(each.text) and each not in chosen)
    return chosen + [e for e in dated if any(DATE.search(x.text) for x in e.lines)][:1]


def traits_of(phrase: Phrase, phrases: Sequence[Phrase]) -> dict[str, float]:
    """What tells whether people would call a thing by this one of the phrases on it."""
    return {
        "any": 1,
        "height": log(phrase.height / 0.05 + 0.01),
        "doubt": 10 * (1 - min(line.confidence for line in phrase.lines)),
        "rivals": log(len(phrases)),
        "names a thing": any(each.is_claim for each in find_mentions(phrase.text)),
        "has a number": any(map(str.isdigit, phrase.text)),
        "starts small": phrase.text[0].islower(),
    }


def heading_of(reading: PhotoReading, most_words: int) -> Phrase | None:
    """A page's largest phrase if it stands out, or else its first sentence. Nothing from within."""
    wordy = [e for e in phrases_in(reading, "") if e.text[0].isupper() and len(_words(e.text)) > 1]
    if not wordy:
        return None
    tallest = max(wordy, key=lambda each: each.height)
    stands_out = tallest.height >= _HEADING_FROM * median(line.height for line in reading.lines)
    heading = tallest if stands_out else wordy[0]
    first = next((line for line in reading.lines if has_letters(line.text)), None)
    text = re.split(r"(?<=[a-z]{2}[.?!]) ", heading.text)[0].removesuffix(".")
    is_whole = text != heading.text or not _is_out_of_prose(heading)
    is_told = (
        is_whole and (stands_out or first in heading.lines) and len(text.split()) <= most_words
    )
    return replace(heading, text=text) if is_told else None


def excerpt_of(reading: PhotoReading, most_words: int) -> Phrase | None:
    """The largest whole statement. Under a question, it would pass for the answer."""
    if any("?" in line.text for line in reading.lines):
        return None
    whole = (
        each
        for each in phrases_in(reading, "")
        if each.text[0].isupper() and 3 <= len(each.text.split()) <= most_words
        if each.is_whole and not any(line.cut_at for line in each.lines)
    )
    return max(whole, key=lambda each: each.height, default=None)


def medicine_print(reading: PhotoReading) -> tuple[list[Phrase], str | None]:
    """A medicine's name, all its ingredients and its dose, and a sentence on any that is missing.

    Nothing is mended. One dose that is in doubt keeps every dose from being told, since part of a
    dose would pass for the whole.
    """
    lines = _as_statements(reading.lines)
    sure = [line for line in lines if line.confidence >= LEGIBLE_FROM]
    doses = [e[0] for line in sure if line.numbers_confirmed for e in DOSE.finditer(line.text)]
    seen = (each[0] for line in lines for each in DOSE.finditer(line.text))
    has_dose = bool(doses) and all(is_in(each, doses) for each in seen)

    names = [e for e in sorted(sure, key=lambda line: -line.height) if _could_be_a_name(e.text)]
    # With no ingredient to go by, the largest name may be only the maker's.
    names = names[: 1 if any(_ingredients(line.text) for line in sure) else 2]
    needed = _needed_lines(sure, names, has_dose)

    # They keep their order, which ties each dose to its ingredient.
    phrases: list[Phrase] = []
    for above, line in pairwise([TextLine("", 0), *lines]):
        text = line.text if line.numbers_confirmed and has_dose else _NUMBER.sub(" ", line.text)
        text = _tidied(spoken(re.sub(r"(?<=[^\W\d]{3})°?(?=\d)", " ", _tidied(text))))
        if line in needed and text:
            follows = phrases and phrases[-1].lines[-1] is above and not DOSE.search(above.text)
            before = phrases.pop() if line.continues and follows else Phrase("", ())
            phrases.append(Phrase(f"{before.text} {text}".strip(), (*before.lines, line)))
    if len({spoken(each) for each in doses}) == 1:
        phrases.sort(key=lambda each: each.text[0].isdigit())

    told = " ".join(each.text for each in phrases)
    doubted = (line for line in lines if READABLE_FROM <= line.confidence < LEGIBLE_FROM)
    lacks_drug = any(not _is_among(e, told) for line in doubted for e in _ingredients(line.text))
    missing = ["every ingredient"] * lacks_drug if names else ["the name"]
    missing += ["the dose"] * (not has_dose)
    return phrases, f"I could not read {' or '.join(missing)}." if missing else None


def _needed_lines(
    lines: Sequence[TextLine], names: Sequence[TextLine], has_dose: bool
) -> list[TextLine]:
    """The largest line for each name, ingredient and dose, which a pack prints many times over."""
    needed: list[TextLine] = []
    for line in [*names, *sorted(lines, key=lambda line: -line.height)]:
        told = " ".join(each.text for each in needed)
        told_doses = [each.text for each in needed if each.numbers_confirmed]
        doses = DOSE.finditer(line.text) if has_dose and line.numbers_confirmed else ()
        if (
            (line in names and not is_covered(line.text, told))
            or not all(_is_among(each, told) for each in _ingredients(line.text))
            or not all(is_in(each[0], told_doses) for each in doses)
        ):
            needed = [
                e for e in needed if not (is_in(e.text, [line.text]) and line.numbers_confirmed)
            ]
            needed.append(line)
    if sum(bool(DOSE.search(each.text)) for each in needed) > 1:
        alone = (pair for pair in pairwise(lines) if pair[1] in needed and DOSE.match(pair[1].text))
        needed += [above for above, _ in alone if _ingredients(above.text)]
    # "5 mg" under "Each 5 ml contains" is a strength, and not a dose.
    return needed + [e for e in lines if has_dose and _PER_QUANTITY.match(e.text)]


def is_covered(text: str, heard: str) -> bool:
    """Whether every word and number of the text has been heard, or something very like it."""
    words = (each for each in _words(with_spaces(text)) if not _SAYS_NOTHING.fullmatch(each))
    known_words = _words(heard)
    has_words = all(any(is_misreading(e, known) for known in known_words) for e in words if e[2:])
    return has_words and set(re.findall(r"\d+", text)) <= set(re.findall(r"\d+", heard))


def phrases_in(reading: PhotoReading, said: str) -> list[Phrase]:
    """All the print that can be told, with its scraps mended by what is `said`."""
    phrases, is_open = list[Phrase](), False
    for line in _as_statements(reading.lines):
        text, is_whole = _as_said(line, _words(said))
        is_amount = re.match(r"net ?wt|[\d$£€]", line.text, re.I)
        if text and is_open and line.continues and is_whole and not is_amount:
            above = phrases.pop()
            phrases.append(Phrase(f"{above.text} {text}", (*above.lines, line)))
        elif text:
            phrases.append(Phrase(text, (line,), is_whole))
        is_open = bool(is_whole and re.search(r"[^\W\d]{2}", text))
    tidied = (replace(each, text=_LOOSE_ENDS.sub("", _tidied(each.text))) for each in phrases)
    return [each for each in tidied if each.text and not _SAYS_NOTHING.fullmatch(each.text)]


def _start_of(phrase: Phrase, most_words: int) -> Phrase | None:
    """All of it if it fits, or else the first lines of a title. Prose is never cut short."""
    if len(phrase.text.split()) <= most_words:
        return phrase
    if len(phrase.lines) == 1 or any(map(str.islower, _words(phrase.text))):
        return None
    shorter = phrases_in(PhotoReading(phrase.lines[:-1]), phrase.text)
    return _start_of(shorter[0], most_words) if shorter else None


def _is_rare(word: str) -> bool:
    return not is_ordinary(word) and frequency(word) < _RARE_BELOW


def _tallest_word(reading: PhotoReading) -> float:
    return max((each.height for each in reading.lines if _LETTERS.search(each.text)), default=0)


def _is_out_of_prose(phrase: Phrase) -> bool:
    """Part of a sentence can say the opposite of the whole, and part of a word is another word."""
    is_cut = phrase.text[0].islower() and " " in phrase.text and phrase.lines[0].cut_at
    if re.fullmatch("[a-z]{,5}", phrase.text) or (is_cut and not phrase.is_whole):
        return True
    words = " ".join(line.text for line in phrase.lines).split()
    is_prose = len(words) >= _PROSE_FROM_WORDS and sum(map(str.islower, words)) > len(words) / 2
    is_part = not phrase.is_whole or phrase.text[0].islower() or phrase.lines[-1].cut_at
    return is_prose and bool(is_part or _LOOSE_ENDS.search(" ".join(words)))


def _as_said(line: TextLine, written: Sequence[str]) -> tuple[str, bool]:
    """The line in real words, and whether that is all of it. Only its ends may be left off."""
    if line.confidence < LEGIBLE_FROM:
        return "", False
    # A number that was not confirmed stays as a scrap, so that the words around it stay apart.
    text = line.text if line.numbers_confirmed else _NUMBER.sub(" # ", line.text)
    text = " # ".join(_NOT_SPOKEN.sub(" ", each) for each in text.split(" # "))
    pieces = with_spaces(spoken(text)).split()
    pieces = [each for each in pieces if re.search(r"[\w#]", each)]
    is_clear = line.confidence >= _CLEAR_FROM and line.height >= _LARGE_FROM and not line.cut_at
    words = [_as_word(each, written, is_clear) for each in pieces]
    for end in (0, -1) if line.cut_at and words else ():
        # "Roast Be" ends in what only looks like a word, and "STANT" is no misread "START".
        short = r"[^\W\d]{1,2}|[a-z]{3}" if words[end] == pieces[end] else r"[^\W\d]{,5}\W*"
        if re.fullmatch(short, pieces[end]) and not is_in(words[end] or "", written):
            words[end] = None
    kept = [at for at, word in enumerate(words) if word]
    lost = [piece for piece, word in zip(pieces, words, strict=True) if not word]
    if not kept or kept[-1] - kept[0] >= len(kept) or any(map(_PART_OF_A_NEGATION.fullmatch, lost)):
        return "", False
    said = " ".join(filter(None, words))
    is_enough = len(said) >= sum(map(len, lost)) and (len(said) > 3 or not line.cut_at)
    return (said, not lost) if is_enough and re.search(r"\d|\w{3}|\w\w \w\w", said) else ("", False)


def _as_word(piece: str, written: Sequence[str], is_clear: bool) -> str | None:
    """A scrap takes the captioner's word if it is near one, or else the dictionary's.

    Brands are rare words, so large, clear print need only have been seen in English at all.
    """
    if re.search(r"\d", piece):
        return piece if re.fullmatch(r"-?\d[\d.,:]{0,6}(?:st|nd|rd|th)?[.,:!]?", piece) else None
    if not re.search(r"\w", piece) or re.search(r"\w[./:@]+\w", piece):
        return None
    for part in _LETTERS.findall(piece):
        if not is_word(re.split("['’]", part)[0]) and not is_in(part, written):
            near = {e.lower(): e for e in written if is_word(e) and is_misreading(part, e)}
            nearest = get_close_matches(part.lower(), near, 1, 0)
            word = near[nearest[0]] if nearest else likeliest_word(part)
            if is_clear and not word:
                word = part if len(part) > 4 and frequency(part) else as_two_words(part)
            if not word or DRUG.search(word):
                return None
            piece = piece.replace(part, word)
    return piece


def _as_statements(lines: Iterable[TextLine]) -> list[TextLine]:
    """Join the lines that must be told together or not at all."""
    joined: list[TextLine] = []
    for line in lines:
        if joined and (_RUNS_ON.search(joined[-1].text) or _RUNS_BACK.match(line.text)):
            above = joined[-1]
            joined[-1] = replace(
                above,
                text=f"{above.text} {line.text}",
                confidence=min(above.confidence, line.confidence),
                height=max(above.height, line.height),
                numbers_confirmed=above.numbers_confirmed and line.numbers_confirmed,
                cut_at=above.cut_at + line.cut_at,
            )
        else:
            joined.append(line)
    return joined


def _tidied(text: str) -> str:
    text = " ".join(_NOT_SPOKEN.sub(" ", text).split()).rstrip(" .,:;/-")
    # A leading point or minus belongs to its number.
    return re.sub(r"^[ ,:;/'%]+|^[.-](?!\d)", "", text)


def _words(text: str) -> list[str]:
    return _LETTERS.findall(text)


def _could_be_a_name(text: str) -> bool:
    """Whether a line of a medicine's print has more than "20 film-coated tablets"."""
    words = [e for e in _words(text) if len(e) > 3 and not _NOT_A_BRAND.search(e)]
    is_rare = any(not is_ordinary(each) or frequency(each) < _RARE_BELOW for each in words)
    return bool(_ingredients(text)) or (is_rare and len(words) <= 3) or len(words) == 1


def _ingredients(text: str) -> list[str]:
    found = (each for each in _INGREDIENT.findall(text) if frequency(each) < _RARE_BELOW)
    return [*DRUG.findall(text), *(each for each in found if not _NOT_A_BRAND.search(each))]


def _is_among(ingredient: str, told: str) -> bool:
    """A pack prints a name several times, and the smaller print is often misread by a letter."""
    close = get_close_matches(ingredient.lower(), _words(told.lower()), cutoff=0.75)
    is_another = is_word(ingredient) and not is_in(ingredient, [told])
    return is_in(ingredient, [told]) or (bool(close) and not is_another)
