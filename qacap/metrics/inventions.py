"""Objects, names and numbers in a caption that nothing known of the photo supports.

The objects are counted in the manner of CHAIR (Rohrbach et al. 2018).
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from qacap.metrics.intervals import Statistic, percent_statistic
from qacap.metrics.vocabulary import find_mentions

InventionKind = Literal["object", "name", "number"]

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_TEENS = "fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {
    **{word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    "hundred": 100,
    "thousand": 1000,
}
_SPELT_NUMBER = re.compile(rf"\b(?:(?:{'|'.join(_SPELT)})\b[ -]?)+")
# People count dogs differently, so a spelt number is checked only as an amount of one of these.
_UNIT = re.compile(
    r"(?:dollar|pound|euro|cent|pence|mg|milligram|gram|ml|millilit|lit(?:re|er)|ounce|degree|"
    r"percent|minute|hour|tablet|pill|capsule)"
)
_DIGITS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:[.,]\d+)?")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)]")
_OPENS_QUOTE = re.compile(r"""^[(*_]*["'“‘]""")  # noqa: RUF001
_CLOSES_QUOTE = re.compile(r"""["'”’]\W*$""")
_ENDS_SENTENCE = re.compile(r"""[.!?:]["'”’)*_]*$|^[-*•#]+$""")
_NEVER_A_NAME = re.compile("|an?|the|i|im|and|of|or|for|in|on|to|with|is|it|this|that")
_AROUND_A_WORD = ".,;:!?()*_\"'“”‘’"  # noqa: RUF001
# A shorter name turns up by chance inside other words.
_SHORTEST_NAME_INSIDE_A_WORD = 4


@dataclass(frozen=True)
class Invention:
    """Words of a caption that were counted. `words` counts them, split at spaces, from 0."""

    kind: InventionKind
    words: range


def invented_objects(caption: str, references: Sequence[str]) -> list[Invention]:
    """Find each object that the caption names and that no reference supports."""
    supported = {
        name
        for reference in references
        for mention in find_mentions(reference)
        for name in mention.term.supports
    }
    return [
        Invention("object", mention.words)
        for mention in find_mentions(caption)
        if mention.is_claim and mention.term.object not in supported
    ]


def invented_names(caption: str, sources: Sequence[str]) -> list[Invention]:
    """Find each name and number of the caption that is in none of the sources.

    The sources are the references, and any text that was read in the photo or on its page.
    """
    known, words = _folded(" ; ".join(sources)), caption.split()
    known_words = {*map(_letters, known.split()), *re.findall(r"[^\W\d_]+", known)}
    # A reader of text often drops or adds spaces, as in "CocaCola".
    run_together = re.sub(r"[\W\d_]", "", known)
    known_numbers = {*_written_numbers(known), *(value for value, _ in _spelt_numbers(known))}

    def is_known(name: str) -> bool:
        is_inside = len(name) >= _SHORTEST_NAME_INSIDE_A_WORD and name in run_together
        return is_inside or name in known_words or name.removesuffix("s") in known_words

    names = [
        Invention("name", range(at, at + 1))
        for at in _name_places(caption)
        if not (is_known(_letters(words[at])) or all(map(is_known, _parts(words[at]))))
    ]
    numbers = [
        Invention("number", places)
        for values, places in _numbers(words)
        if not values <= known_numbers
    ]
    return sorted([*names, *numbers], key=lambda invention: invention.words.start)


def phrases(caption: str, inventions: Sequence[Invention]) -> tuple[str, ...]:
    """The words of each invention, without the punctuation around them."""
    words = caption.split()
    spelt = (" ".join(words[at] for at in each.words) for each in inventions)
    return tuple(text.strip(_AROUND_A_WORD) for text in spelt)


def marked_words(inventions: Sequence[Invention]) -> tuple[tuple[int, InventionKind], ...]:
    """Each counted word's place and kind, in order. A word counted twice keeps its later kind."""
    return tuple(sorted({at: each.kind for each in inventions for at in each.words}.items()))


def names_something(caption: str) -> bool:
    """Whether the caption claims any object, name or number at all."""
    return bool(invented_objects(caption, ()) or invented_names(caption, ()))


def object_statistics(
    captions: Sequence[str], references: Sequence[Sequence[str]]
) -> dict[str, Statistic]:
    """The percentage of captions with an invented object, and of named objects invented."""
    invented = [len(invented_objects(*pair)) for pair in zip(captions, references, strict=True)]
    named = [sum(each.is_claim for each in find_mentions(caption)) for caption in captions]
    return {
        "invented_objects": percent_statistic([count > 0 for count in invented]),
        "invented_mentions": percent_statistic(invented, named),
    }


def accusations_of_people(
    references: Sequence[Sequence[str]], other_sources: Sequence[Sequence[str]] = ()
) -> dict[str, Statistic]:
    """How often each rate accuses a person's caption, set against the photo's other references."""
    objects, names, counts = [], [], []
    for captions, sources in zip(references, other_sources or [()] * len(references), strict=True):
        pairs = held_out(captions)
        objects.append(sum(bool(invented_objects(*pair)) for pair in pairs))
        names.append(sum(bool(invented_names(own, [*rest, *sources])) for own, rest in pairs))
        counts.append(len(pairs))
    if not any(counts):
        return {}
    return {
        "invented_objects": percent_statistic(objects, counts),
        "invented_names": percent_statistic(names, counts),
    }


def held_out(references: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each of a photo's references with all the others, if it has more than one."""
    pairs = ((own, [*references[:at], *references[at + 1 :]]) for at, own in enumerate(references))
    return [(own, others) for own, others in pairs if others]


def _name_places(caption: str) -> list[int]:
    """A name is quoted, or has a capital inside a sentence, or is a listed drug or brand."""
    words, mentions = caption.split(), find_mentions(caption)
    listed = {at for each in mentions if each.term.is_name for at in each.words}
    common = {at for each in mentions for at in each.words}
    # In a caption typed in capitals, or like a title, a capital says nothing.
    capitals_count = any(word[0].islower() for word in words)
    last_close = max(
        (at for at, word in enumerate(words) if _CLOSES_QUOTE.search(word)), default=-1
    )
    places, quoted, starts_sentence = [], False, True
    for at, word in enumerate(words):
        # An apostrophe, as in "dog 's", opens a quotation only if something closes it.
        quoted = quoted or (at <= last_close and bool(_OPENS_QUOTE.match(word)))
        has_capital = re.sub(r"^[\W_]+", "", word)[:1].isupper()
        is_proper = has_capital and capitals_count and not starts_sentence and at not in common
        is_plain = _NEVER_A_NAME.fullmatch(_letters(word)) or _DIGITS.search(word)
        if at in listed or ((quoted or is_proper) and not is_plain):
            places.append(at)
        quoted = quoted and not _CLOSES_QUOTE.search(word)
        starts_sentence = bool(_ENDS_SENTENCE.search(word))
    return places


def _numbers(words: Sequence[str]) -> Iterator[tuple[set[Decimal], range]]:
    for at, word in enumerate(words):
        starts_sentence = at == 0 or _ENDS_SENTENCE.search(words[at - 1])
        numbers_a_list = starts_sentence and _LIST_NUMBER.fullmatch(word) and at + 1 < len(words)
        if not numbers_a_list and (values := set(_written_numbers(_folded(word)))):
            yield values, range(at, at + 1)
    text = " ".join(words).lower()
    for value, match in _spelt_numbers(text):
        if _UNIT.match(text, match.end()):
            first = text.count(" ", 0, match.start())
            yield {value}, range(first, first + len(match[0].split()))


def _written_numbers(text: str) -> Iterator[Decimal]:
    for digits in _DIGITS.findall(text):
        has_thousands = re.search(r",\d{3}(?!\d)", digits)
        yield Decimal(digits.replace(",", "" if has_thousands else "."))


def _spelt_numbers(text: str) -> Iterator[tuple[Decimal, re.Match[str]]]:
    for match in _SPELT_NUMBER.finditer(text):
        total = 0
        for value in (_SPELT[word] for word in re.findall("[a-z]+", match[0])):
            total = max(total, 1) * value if total < value >= 100 else total + value
        yield Decimal(total), match


def _folded(text: str) -> str:
    """Lower case and without accents, which people and readers of text often leave out."""
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return "".join(each for each in decomposed if not unicodedata.combining(each))


def _parts(word: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"['’]s\b", "", _folded(word)))


def _letters(word: str) -> str:
    return "".join(_parts(word))
