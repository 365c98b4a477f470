"""Finding the objects that a text names, by the vocabulary in `objects.txt`."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

from qacap.language.words import folded

VOCABULARY_FILE = Path(__file__).with_name("objects.txt")

_LOOK_BACK = 3
_PIECES = re.compile(r"[^\W_]+|[.,;:!?()]")
_NEGATION = re.compile("no|not|without|nor|neither")
_DETERMINER = re.compile("an?|the|one|two|three|some|several|his|her|their|its|your|this|another")
_AFTER_A_NOUN = re.compile(
    "of|on|in|at|with|is|are|was|that|which|next|near|by|for|from|to|has|beside|behind|under|"
    r"against|lies|sits|stands|rests|\w+ing|[.,;:!?()]|"
)
# These start a new phrase, which an earlier "no" or "the" does not reach.
_PHRASE_START = re.compile("and|but|is|are|on|in|at|with|of|near|next|[.,;:!?()]")


@dataclass(frozen=True)
class Term:
    """One spelling in the vocabulary."""

    object: str
    supports: frozenset[str]
    is_general: bool
    is_ambiguous: bool
    is_name: bool


class Mention(NamedTuple):
    """A term in a text. `words` counts the text's words, split at spaces, from 0."""

    term: Term
    words: range
    is_claim: bool  # whether the text says that the object is there


@lru_cache(maxsize=100_000)
def find_mentions(text: str) -> tuple[Mention, ...]:
    """Find every term of the vocabulary in a text."""
    of_each_word = list(map(_pieces, text.split()))
    pieces = list(chain.from_iterable(of_each_word))
    ends = list(accumulate(map(len, of_each_word)))
    mentions = []
    for term, start, end in _find_terms(pieces):
        words = range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1)
        mentions.append(Mention(term, words, _is_claim(term, pieces, start, end)))
    return tuple(mentions)


@lru_cache(maxsize=100_000)
def supported_objects(reference: str) -> frozenset[str]:
    """The objects that a caption may name, going by this reference."""
    terms = _find_terms(_PIECES.findall(folded(reference)))
    return frozenset[str]().union(*[term.supports for term, _, _ in terms])


@lru_cache(maxsize=100_000)
def _pieces(word: str) -> list[str]:
    return _PIECES.findall(folded(word))


def _find_terms(pieces: Sequence[str]) -> Iterator[tuple[Term, int, int]]:
    """Each term with its start and its end, taking the longest phrase at each place."""
    terms, longest, taken = _terms(), _longest_phrases(), 0
    for start, piece in enumerate(pieces):
        if piece in longest and start >= taken:
            for end in range(min(start + longest[piece], len(pieces)), start, -1):
                if term := terms.get(" ".join(pieces[start:end])):
                    yield term, start, end
                    taken = end
                    break


def _is_claim(term: Term, pieces: Sequence[str], start: int, end: int) -> bool:
    if term.is_general or term.is_name:
        return False
    before = []
    for piece in reversed(pieces[max(0, start - _LOOK_BACK) : start]):
        if _PHRASE_START.fullmatch(piece):
            break
        before.append(piece)
    if any(map(_NEGATION.fullmatch, before)):
        return False
    if not term.is_ambiguous:
        return True
    following = pieces[end] if end < len(pieces) else ""
    return any(map(_DETERMINER.fullmatch, before)) and bool(_AFTER_A_NOUN.fullmatch(following))


@cache
def _terms() -> dict[str, Term]:
    lines = VOCABULARY_FILE.read_text("utf-8").splitlines()
    listed: dict[str, Term] = {}
    for line in (line for line in lines if line and not line.startswith("#")):
        own, _, supported = line.partition(" > ")
        spellings = own.split(", ")
        name = spellings[0].lstrip("~?!")
        for spelling in spellings:
            text, mark = spelling.lstrip("~?!"), spelling[0]
            supports = frozenset({name, *filter(None, supported.split(", "))})
            # A word on a second line, such as "skier", supports that line's object too.
            first = listed.get(text) or Term(name, supports, mark == "~", mark == "?", mark == "!")
            listed[text] = replace(first, supports=first.supports | supports)
    return {plural: term for text, term in listed.items() for plural in _plurals(text)} | listed


@cache
def _longest_phrases() -> dict[str, int]:
    """For each word that starts a term, how many words the longest such term has."""
    return {each[0]: len(each) for each in sorted(map(str.split, _terms()), key=len)}


def _plurals(word: str) -> Iterator[str]:
    yield f"{word}s"
    if word.endswith(("s", "x", "ch", "sh", "o")):
        yield f"{word}es"
    if word.endswith("y"):
        yield f"{word[:-1]}ies"
    if word.endswith(("f", "fe")):
        yield f"{word.removesuffix('e')[:-1]}ves"
