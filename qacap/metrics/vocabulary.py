"""Finding the objects that a text names, by the vocabulary in `objects.txt`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

VOCABULARY_FILE = Path(__file__).with_name("objects.txt")

_LONGEST_PHRASE = 3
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


@dataclass(frozen=True)
class Mention:
    """A term in a text. `words` counts the text's words, split at spaces, from 0."""

    term: Term
    words: range
    is_claim: bool  # whether the text says that the object is there


@lru_cache(maxsize=100_000)
def find_mentions(text: str) -> tuple[Mention, ...]:
    """Find every term of the vocabulary in a text, taking the longest phrase at each place."""
    numbered = [
        (number, piece)
        for number, word in enumerate(text.split())
        for piece in _PIECES.findall(unicodedata.normalize("NFKC", word).casefold())
    ]
    pieces, terms = [piece for _, piece in numbered], _terms()
    mentions, start = [], 0
    while start < len(pieces):
        ends = range(min(start + _LONGEST_PHRASE, len(pieces)), start, -1)
        end = next((end for end in ends if " ".join(pieces[start:end]) in terms), None)
        if end is not None:
            term = terms[" ".join(pieces[start:end])]
            words = range(numbered[start][0], numbered[end - 1][0] + 1)
            mentions.append(Mention(term, words, _is_claim(term, pieces, start, end)))
        start = end or start + 1
    return tuple(mentions)


def _is_claim(term: Term, pieces: Sequence[str], start: int, end: int) -> bool:
    before = []
    for piece in reversed(pieces[max(0, start - _LOOK_BACK) : start]):
        if _PHRASE_START.fullmatch(piece):
            break
        before.append(piece)
    if term.is_general or any(map(_NEGATION.fullmatch, before)):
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


def _plurals(word: str) -> Iterator[str]:
    yield f"{word}s"
    if word.endswith(("s", "x", "ch", "sh", "o")):
        yield f"{word}es"
    if word.endswith("y"):
        yield f"{word[:-1]}ies"
    if word.endswith(("f", "fe")):
        yield f"{word.removesuffix('e')[:-1]}ves"
