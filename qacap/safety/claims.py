"""Finding the names and numbers in a caption, which are where a captioner invents most."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal

from qacap.safety.stakes import AMOUNT, DRUG, MONTH, UNIT, high_stakes

Kind = Literal["name", "number", "quotation"]

_SPELT_NUMBER = re.compile(
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|"
    r"eigh|nine)teen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand)\b",
    re.IGNORECASE,
)
_NOT_NAMES = re.compile(
    r"(?:i(?:['’]\w+)?|(?:tv|dvd|cd|suv|atv|usb|led|lcd|pc|t-shirt)s?|a|an|the)", re.I
)
_ONE_AS_PRONOUN = re.compile(r"one (?:being|of|is|has|that|which|with|on|in)", re.I)
_OPENS_QUOTE, _CLOSES_QUOTE = re.compile("[\"'“‘]"), re.compile(r"[\"'”’]\W*$")  # noqa: RUF001


@dataclass(frozen=True)
class Claim:
    """A name, a quotation, or a number with its unit: the words from `start` up to `end`."""

    kind: Kind
    start: int
    end: int
    text: str

    @property
    def is_amount(self) -> bool:
        """Whether it gives a dose, a quantity, a price or a date."""
        is_spelt = _SPELT_NUMBER.match(self.text) and UNIT.fullmatch(self.text.split()[-1])
        return bool(is_spelt or AMOUNT.search(self.text))


def find_claims(words: Sequence[str]) -> list[Claim]:
    """Find each name, quotation and number among a caption's words."""
    kinds, claims, start = _kinds(words), [], 0
    # "Mountain Dew" stands or falls as one, but a list of names does not.
    pieces = list(accumulate((word[-1] in ",;.!?" for word in words), initial=0))[:-1]
    runs = ((kind, piece * (kind == "name")) for kind, piece in zip(kinds, pieces, strict=True))
    for (kind, _), run in groupby(runs):
        end = start + len(list(run))
        if kind:
            claims.append(Claim(kind, start, end, bare(" ".join(words[start:end]))))
        start = end
    return claims


def bare(text: str) -> str:
    """Without the punctuation, the quotation marks and the possessive that cling to it."""
    return re.sub(r"^[^\w$£€¥₹]+|(?:['’]s)?[^\w%]*$", "", text)


def _kinds(words: Sequence[str]) -> list[Kind | None]:
    # "Two dogs" is a count, but "twenty dollars" is read from the note.
    spelt_count = bool(high_stakes(" ".join(words)))
    kinds: list[Kind | None] = []
    # Where every word has a capital, a capital does not mark a name.
    capitals_count = len(words) < 4 or any(word[0].islower() for word in words)
    quoted = False
    for at, word in enumerate(words):
        before, after = words[at - 1] if at else ".", " ".join(words[at + 1 : at + 2])
        quoted = quoted or bool(_OPENS_QUOTE.match(word))
        follows_number = kinds[-1:] == ["number"] and before[-1] not in ",;."
        is_month = MONTH.fullmatch(bare(word)) and (follows_number or after[:1].isdigit())
        is_spelt = _SPELT_NUMBER.match(word) and not _ONE_AS_PRONOUN.fullmatch(f"{word} {after}")
        has_figure = re.search(r"\d", word) or (spelt_count and is_spelt)
        is_unit = follows_number and UNIT.fullmatch(bare(word))
        if quoted:
            kinds.append("quotation")
        elif has_figure or is_month or is_unit:
            kinds.append("number")
        else:
            is_capitalised = capitals_count and _is_name(bare(word), before[-1] in ".!?:", after)
            kinds.append("name" if is_capitalised or DRUG.fullmatch(bare(word)) else None)
        quoted = quoted and not _CLOSES_QUOTE.search(word[1:])
    return kinds


def _is_name(word: str, starts_sentence: bool, after: str) -> bool:
    if not word[:1].isupper() or _NOT_NAMES.fullmatch(word):
        return False
    return not starts_sentence or word.isupper() or after[:1].isupper()
