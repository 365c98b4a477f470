"""Objects, names and numbers in a caption that nothing known of the photo supports.

The objects are counted in the manner of CHAIR (Rohrbach et al. 2018).
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from qacap.language.claims import Claim, find_claims, values_in
from qacap.language.words import folded
from qacap.metrics.intervals import Statistic, percent_statistic
from qacap.metrics.vocabulary import Mention, find_mentions, supported_objects

InventionKind = Literal["object", "name", "number"]

_NEVER_A_NAME = re.compile("|an?|the|i|im|and|of|or|for|in|on|to|with|is|it|this|that")
_LETTERS = re.compile(r"[^\W\d_]+")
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
    unsupported = _named_objects(caption)
    for reference in references:
        if unsupported:
            supported = supported_objects(reference)
            unsupported = [each for each in unsupported if each.term.object not in supported]
    return [Invention("object", each.words) for each in unsupported]


def invented_names(caption: str, sources: Sequence[str]) -> list[Invention]:
    """Find each name and number of the caption that is in none of the sources.

    The sources are the references, and any text that was read in the photo or on its page.
    """
    if not (claims := find_claims(caption)):
        return []
    known, words = folded(" ; ".join(sources)), caption.split()
    known_words = _LETTERS.findall(known)
    # A reader of print often drops or adds spaces, as in "CocaCola".
    run_together = "".join(known_words)
    # A capital does not make "Pizza" a name: it has been counted as an object, or is too general.
    objects = {at for each in find_mentions(caption) if not each.term.is_name for at in each.words}

    def is_known(name: str) -> bool:
        is_inside = len(name) >= _SHORTEST_NAME_INSIDE_A_WORD and name in run_together
        is_whole = name in known_words or name.removesuffix("s") in known_words
        return is_inside or is_whole or bool(_NEVER_A_NAME.fullmatch(name))

    def invented_in(claim: Claim) -> list[Invention]:
        places = range(claim.start, claim.end)
        if claim.kind == "number" and not re.search(r"\d", claim.text):
            is_invented = not _has_values(sources, claim.text)
            spelt = range(claim.start, claim.end - claim.is_amount)
            return [Invention("number", spelt or places)] * is_invented
        found = []
        for at in places:
            parts = _LETTERS.findall(re.sub(r"'s\b", "", folded(words[at])))
            is_name = claim.kind == "quotation" or (claim.kind == "name" and at not in objects)
            if re.search(r"\d", words[at]):
                if not _has_values(sources, words[at]):
                    found.append(Invention("number", range(at, at + 1)))
            elif is_name and not (is_known("".join(parts)) or all(map(is_known, parts))):
                found.append(Invention("name", range(at, at + 1)))
        return found

    return [each for claim in claims for each in invented_in(claim)]


def phrases(caption: str, inventions: Sequence[Invention]) -> tuple[str, ...]:
    """The words of each invention, without the punctuation around them."""
    words = caption.split()
    spelt = (" ".join(words[at] for at in each.words) for each in inventions)
    return tuple(text.strip(_AROUND_A_WORD) for text in spelt)


def marked_words(inventions: Sequence[Invention]) -> tuple[tuple[int, InventionKind], ...]:
    """Each counted word's place and kind, in order."""
    return tuple(sorted({at: each.kind for each in inventions for at in each.words}.items()))


def names_something(caption: str) -> bool:
    """Whether the caption claims any object, name or number at all."""
    return bool(invented_objects(caption, ()) or invented_names(caption, ()))


def object_statistics(
    captions: Sequence[str], references: Sequence[Sequence[str]]
) -> dict[str, Statistic]:
    """The percentage of captions with an invented object, and of named objects invented."""
    invented = [len(invented_objects(*pair)) for pair in zip(captions, references, strict=True)]
    named = [len(_named_objects(caption)) for caption in captions]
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


def _has_values(sources: Sequence[str], text: str) -> bool:
    return _values(text) <= frozenset[Decimal]().union(*map(_values, sources))


@lru_cache(maxsize=100_000)
def _values(text: str) -> frozenset[Decimal]:
    return frozenset(values_in(folded(text)))


@lru_cache(maxsize=100_000)
def _named_objects(caption: str) -> list[Mention]:
    """A word counts once: "Pepsi" and the "pizza" of a quoted sign are names, and no objects."""
    named = [each for each in find_mentions(caption) if each.is_claim]
    for claim in find_claims(caption):
        if claim.kind == "quotation":
            named = [e for e in named if e.words.stop <= claim.start or e.words.start >= claim.end]
    return named
