"""Finding the names and numbers in a caption, which are where a captioner invents most.

The verdict and the scores both use this, so a score counts what a user would be spared.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import Literal

from qacap.language.words import folded, is_misspelt, is_ordinary

Kind = Literal["name", "number", "quotation"]

_DRUGS = (
    r"paracetamol|acetaminophen|aspirin|insulin|codeine|morphine|warfarin|metformin|tylenol|advil|"
    r"aleve|nurofen|calpol|benadryl|zyrtec|claritin|nyquil|epipen|tramadol|naproxen|"
    r"\w+(?:profen|cillin|mycin|micin|cycline|azole|statin|olol|(?<!a)pril|sartan|dipine|azepam|"
    r"xetine|tadine|tidine|rizine|codone|isone|asone|olone|pentin|thyroxine|floxacin|thiazide|"
    r"fenac|setron|clovir|afil|gliflozin|gliptin|apine|ridone|ramine)"
)
_MONTHS = (
    "january|february|march|april|may|june|july|august|september|october|november|december|"
    "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
)
DOSE_UNITS = r"mg|mcg|[µμu]g|iu|i\.u|milligrams?|micrograms?"
_OTHER_UNITS = (
    r"%|k?g|(?:kilo)?grams?|m?l|cl|dl|(?:milli)?lit(?:re|er)s?|(?:fl\.? ?)?oz|ounces?|lbs?|units?|"
    r"percent|degrees?|[kmg]b(?:it)?|[cm]m|inch(?:es)?"
)
_CURRENCIES = r"dollars?|euros?|pounds?|cents?|pence|rupees?|yen"
FIGURE = r"\d+(?:[.,]\d+)*"

DRUG = re.compile(rf"\b(?:{_DRUGS})\b", re.I)
MONTH = re.compile(_MONTHS, re.I)
UNIT = re.compile(f"{DOSE_UNITS}|{_OTHER_UNITS}|{_CURRENCIES}|fl", re.I)
DOSE = re.compile(rf"{FIGURE}[ -]?(?:(?:{DOSE_UNITS})(?![a-z])|%|g ?/)", re.I)
DATE = re.compile(
    rf"\d{{1,4}}([/.-])\d\d?\1\d{{2,4}}|\b\d\d?[/.-]20\d\d|"
    rf"(?<![a-z])(?:{_MONTHS})[. ]*\d+|\d+(?:st|nd|rd|th)? ?(?:of )?(?:{_MONTHS})(?![a-z])",
    re.I,
)
# A dose, a quantity, a price or a date.
AMOUNT = re.compile(
    rf"{FIGURE}[ -]?(?:{UNIT.pattern})(?![a-z])|[$£€¥₹] ?{FIGURE}|{DATE.pattern}", re.I
)

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {
    **{word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    "hundred": 100,
    "thousand": 1000,
}
_SPELT_NUMBER = re.compile(rf"\b(?:(?:{'|'.join(_SPELT)})\b[ -]?)+", re.I)
# People count dogs differently, so a spelt number is a claim only where the count matters.
_SPELT_AMOUNT = re.compile(
    rf"{_SPELT_NUMBER.pattern}(?:(?:{UNIT.pattern})\b|"
    r"(?=(?:\w+ )?(?:minute|hour|tablet|pill|capsule|coin|bill|(?:bank)?note)s?\b))",
    re.I,
)
_DIGITS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.,]\d+)?")

# Brands that the dictionary has as ordinary words. Any word that it lacks is a name already.
_BRAND_LIST = """kraft, nestle, dell, coke, sprite, corona, cheerios, quaker, hunt's, lay's,
snickers, skittles, canon, kindle, sharpie, coca cola, coca-cola, mountain dew, dr pepper, red bull,
great value, lean cuisine, hot pockets, healthy choice, green giant, green mountain, old spice"""
_ALSO_THINGS = "apple|tide|dove|dawn|crest|secret|suave|monster|banquet"
_BRANDS = re.compile(
    rf"\b(?:{re.sub(',[^a-z]', '|', _BRAND_LIST)}|(?:{_ALSO_THINGS})(?= (?:laptop|computer|logo|"
    r"keyboard|soap|body|dish|shampoo|deodorant|toothpaste|chocolate|energy|frozen|laundry|"
    r"detergent)))\b"
)
# The dictionary lacks these, or a capital does not make them names.
_NOT_NAMES = re.compile(
    r"i|im|an?|the|ok|(?:tv|dvd|cd|suv|atv|usb|led|lcd|crt|pc|vcr|dvr|id|qr|bbq|wifi|t-?shirt|"
    r"(?:counter|stove)top|barcode|captcha|crockpot|placemat|(?:touch|track|mouse)pad|frisbee|"
    r"entree|cafe|sauteed|dishwashing|lowfat|masala|chai|parmesan|alfredo|mp3|pre|tri|bmx|carb|blu-?ray|"
    r"(?:do|does|did|is|are|was|were|has|have|could|would|should|wo)n)s?"
)
# What follows these is print, with or without quotation marks.
_REPORTED = re.compile(
    r"\b(?:says?|saying|reads|(?:that|which) read|(?:(?<=label )|(?<=sign ))reading|labell?ed|"
    r"(?:en)?titled|the words?|brand name|name brand)(?: is| of| as)?[:,]? "
    r"(?!(?:is|are|on|in|with|that|it|an?|and|written|printed|something|of|to)\b)"
    r"([^\W\d][\w'’&-]*(?: (?!(?:on|in|with|is|that|which|and|by|at|next|written|printed|"
    r"lies|(?:sit|ly|lay|stand|rest|hang)(?:t?ing|s))\b)[\w'’&-]+(?!\.\d)\b)*)|"
    r"([\w'’&-]+) brand\b(?! name)"
)
_NOT_A_BRAND = re.compile(r"an?|the|of|its|name|store|same|generic|unknown|some|what|and")
# An apostrophe, as in "dog 's", opens a quotation only if another closes it.
_QUOTED = re.compile(r"""(?<![^\s(*_])(?:["“].*?(?:["”]|$)|['‘]\S.*?['’](?!\w))""")  # noqa: RUF001
# Every match of `_BRANDS`, `_SPELT_AMOUNT`, `_REPORTED` or `_QUOTED` has one of these.
_CUE = re.compile(
    rf"\b(?:{'|'.join([*re.findall('(?:^|,.)([a-z]+)', _BRAND_LIST, re.S), *_SPELT])}|"
    rf"{_ALSO_THINGS}|say\w*|read\w*|labell?ed|\w*titled|words?|brand)\b|"
    r"^[(*_]*[\"'“‘]"  # noqa: RUF001
)
_ENDS_SENTENCE = re.compile(r"""[.!?:]["'”’)*_]*$|^[-*•#]+$""")
_SMALL_IN_A_TITLE = ("a", "an", "the", "of", "and", "in", "on", "with", "for", "to")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)]")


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
        return bool(_SPELT_AMOUNT.match(self.text) or AMOUNT.search(self.text))


@lru_cache(maxsize=50_000)
def find_claims(caption: str) -> tuple[Claim, ...]:
    """Find each name, quotation and number. A caption's words are split at spaces."""
    words = caption.split()
    kinds, claims = _kinds(words), list[Claim]()
    for kind, run in groupby(range(len(words)), kinds.__getitem__) if any(kinds) else ():
        start, *_ = places = list(run)
        for at in places if kind else ():
            # "Mountain Dew" stands or falls as one, but a list of names does not.
            if kind and (at == places[-1] or (kind == "name" and words[at][-1] in ",;.!?")):
                claims.append(Claim(kind, start, at + 1, bare(" ".join(words[start : at + 1]))))
                start = at + 1
    return tuple(claims)


def bare(text: str) -> str:
    """Without the punctuation, the quotation marks and the possessive that cling to it."""
    return re.sub(r"^[^\w$£€¥₹]+|(?:['’]s)?[^\w%]*$", "", text)


def values_in(text: str) -> set[Decimal]:
    """The value of each number in a text, whether it is in digits or spelt out."""
    values = set()
    for digits in _DIGITS.findall(text):
        has_thousands = re.search(r",\d{3}(?!\d)", digits)
        values.add(Decimal(digits.replace(",", "" if has_thousands else ".")))
    for spelt in _SPELT_NUMBER.findall(text):
        total = 0
        for value in (_SPELT.get(word, 0) for word in re.findall(r"\w+", folded(spelt))):
            total = max(total, 1) * value if total < value >= 100 else total + value
        values.add(Decimal(total))
    return values


def _kinds(words: Sequence[str]) -> list[Kind | None]:
    text, kinds = " ".join(words).lower(), list(map(_kind_alone, words))
    # In a caption typed in capitals, or like a title, a capital says nothing.
    capitals_count = any(map(_has_capital, words)) and any(
        word[0].islower() and word not in _SMALL_IN_A_TITLE for word in words
    )
    for at, word in enumerate(words) if capitals_count or any(kinds) else ():
        before, after = words[at - 1] if at else ".", "".join(words[at + 1 : at + 2])
        if kinds[at] == "number":
            if after and _LIST_NUMBER.fullmatch(word) and _ENDS_SENTENCE.search(before):
                kinds[at] = None
            continue
        follows_number = at > 0 and kinds[at - 1] == "number" and before[-1] not in ",;."
        if follows_number or after[:1].isdigit():
            plain = bare(word)
            if MONTH.fullmatch(plain) or (follows_number and UNIT.fullmatch(plain)):
                kinds[at] = "number"
                continue
        if capitals_count and not word.islower() and _has_capital(word):
            starts_sentence = _ENDS_SENTENCE.search(before)
            if not starts_sentence or bare(word).isupper() or _has_capital(after):
                kinds[at] = "name"
    for kind, (start, end) in _spans(text) if any(map(_may_start_a_span, words)) else ():
        for at in range(text.count(" ", 0, start), text.count(" ", 0, end - 1) + 1):
            kinds[at] = kinds[at] if kind == "name" and kinds[at] else kind
    return kinds


def _spans(text: str) -> Iterator[tuple[Kind, tuple[int, int]]]:
    """The claims that are known by the words around them. A later one overrules an earlier."""
    yield from (("name", each.span()) for each in _BRANDS.finditer(text))
    yield from (("number", each.span()) for each in _SPELT_AMOUNT.finditer(text))
    for each in _REPORTED.finditer(text):
        if each[1]:
            yield "quotation", each.span(1)
        elif not _NOT_A_BRAND.fullmatch(each[2]):
            yield "name", each.span(2)
    yield from (("quotation", each.span()) for each in _QUOTED.finditer(text))


@lru_cache(maxsize=50_000)
def _may_start_a_span(word: str) -> bool:
    """Most captions have no such word, and searching them all would double the time of a score."""
    return bool(_CUE.search(word.lower()))


@lru_cache(maxsize=50_000)
def _kind_alone(word: str) -> Kind | None:
    """A drug is a name whatever its case, and so is a word that no dictionary has in lower case."""
    plain = folded(bare(word))
    if _NOT_NAMES.fullmatch(plain) or UNIT.fullmatch(plain):
        return None
    if re.search(r"\d", word):
        return "number"
    unknown = (part for part in re.findall("[a-z]{3,}", plain) if not is_ordinary(part))
    is_name = any(not (_NOT_NAMES.fullmatch(part) or is_misspelt(part)) for part in unknown)
    return "name" if is_name or DRUG.search(plain) else None


@lru_cache(maxsize=50_000)
def _has_capital(word: str) -> bool:
    plain = bare(word)
    return plain[:1].isupper() and not _NOT_NAMES.fullmatch(re.split("['’]", plain.lower())[0])
