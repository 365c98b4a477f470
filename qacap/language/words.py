"""Telling a word from a name and from a scrap, and parting words that were read as one."""

import gzip
import re
import unicodedata
from functools import cache, lru_cache
from math import log10
from pathlib import Path
from string import ascii_lowercase

from qacap.threads import once

ORDINARY_WORDS_FILE = Path(__file__).with_name("ordinary_words.txt.gz")

# Frequencies are on the Zipf scale: 3 is once in a million words, and 4 is ten times as often.
_KNOWN_FROM = 1.7  # "Folgers" and "Purell" are just above it. Short scraps are commoner than this
_SHORT_KNOWN_FROM = 3.3  # almost any three letters are somebody's initials
_PIECE_FROM, _NAME_PIECE_FROM = 2.6, 3.3
_TWO_LETTERS = re.compile("a[mnst]|b[ey]|do|go|he|i[fnst]|m[ey]|no|o[fknr]|so|t[ov]|u[ps]|we")
# Many brands start or end so: "Aspin" is not "As pin", and "Partin" is not "Part in".
_STARTS_A_BRAND = re.compile("a[mnst]|be|[gs]o|he|i[fnst]|m[ey]|o[knr]|to|us|we")
_ENDS_A_BRAND = re.compile("a[mnst]|be|[dgs]o|he|i[fnst]|m[ey]|o[knr]|us|we")
_LONGEST_WORD, _SHORTEST_MENDED = 24, 5
_LOOK_ALIKE = ("oacedq", "iltf", "uvwy", "nrh")


def folded(text: str) -> str:
    """In lower case and without accents, which people and readers of print often leave out."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("’", "'")
    return "".join(each for each in decomposed if not unicodedata.combining(each))


def is_ordinary(word: str) -> bool:
    """Whether a dictionary spells it in lower case, as it does "can" but not "Pepsi"."""
    return folded(word) in _ordinary_words()


def is_misspelt(word: str) -> bool:
    """Whether it is an ordinary word with a letter dropped, added or swapped inside it."""
    halves = [(word[:at], word[at:]) for at in range(1, len(word) - 1)] if len(word) > 4 else []
    return any(
        start + end in _ordinary_words()
        for start, rest in halves
        for end in (rest[1:], rest[1::-1] + rest[2:], *(each + rest for each in ascii_lowercase))
    )


def frequency(word: str) -> float:
    """How common a word or a name is in English, from 0 (never seen) to about 7."""
    return 9 + log10(_frequencies().get(folded(word), 1e-9))


def is_word(word: str) -> bool:
    """Whether a listener would know it as a word or a name, and not hear a scrap."""
    if len(word) <= 2:
        return bool(_TWO_LETTERS.fullmatch(word.lower())) or word.lower() in ("a", "i")
    if len(word) == 3:
        return is_ordinary(word) and frequency(word) >= _SHORT_KNOWN_FROM
    if len(word) <= 5:
        return frequency(word) >= _KNOWN_FROM + (0.7 if is_ordinary(word) else 1)
    return frequency(word) >= _KNOWN_FROM or is_ordinary(word)


def likeliest_word(scrap: str) -> str | None:
    """The one common word that a long scrap must be, with a letter misread or its end cut off."""
    letters, small = folded(scrap), ascii_lowercase
    if len(letters) < _SHORTEST_MENDED:
        return None
    ends = [*small, *(first + second for first in small for second in small if letters[5:])]
    near = {letters + end for end in ends} | {end + letters for end in ends}
    for at, letter in enumerate(letters):
        alike = next((each for each in _LOOK_ALIKE if letter in each), "")
        near |= {letters[:at] + each + letters[at + 1 :] for each in alike}
    *_, second, best = ["", "", *sorted(near & _ordinary_words(), key=frequency)]
    if frequency(best) < max(_PIECE_FROM, frequency(second) + 0.5):
        return None
    return best.upper() if scrap.isupper() else best.title() if scrap[0].isupper() else best


def as_two_words(scrap: str) -> str | None:
    """The likeliest two words that make it up. Unlike `with_spaces`, this takes rare ones too."""
    halves = ((scrap[:at], scrap[at:]) for at in range(4, len(scrap) - 3))
    pairs = [pair for pair in halves if all(map(is_word, pair))]
    return " ".join(max(pairs, key=lambda pair: sum(map(frequency, pair)))) if pairs else None


def with_spaces(text: str) -> str:
    """Put back the spaces that closely set print loses: "THICKBLEACH" is "THICK BLEACH".

    No letter is changed, and a run of letters is parted only if every piece is a common word.
    """
    return re.sub(r"(?<![\w@/.])(?:\d+)?([A-Za-z]{5,})(?![a-z@]|\.[a-z])", _parted, text)


def _parted(match: re.Match[str]) -> str:
    return match[0].removesuffix(match[1]) + " ".join(_pieces(match[1]))


@lru_cache(maxsize=10_000)
def _pieces(run: str) -> tuple[str, ...]:
    humps = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", run)
    if frequency(run) >= _PIECE_FROM or is_ordinary(run):
        return (run,)
    if len(humps) > 1:
        parted = tuple(piece for hump in humps for piece in _pieces(hump))
        return parted if all(map(is_word, parted)) else (run,)
    # For each start of the run, the likeliest words that make it up, and their log probability.
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0, ())}
    for end in range(2, len(run) + 1):
        ways = [
            (best[start][0] + frequency(run[start:end]) - 9, (*best[start][1], run[start:end]))
            for start in range(max(0, end - _LONGEST_WORD), end)
            if start in best and _is_piece(run[start:end])
        ]
        if ways:
            best[end] = max(ways)
    likelihood, pieces = best.get(len(run), (0, (run,)))
    is_brand = (len(pieces) <= 3 and _ENDS_A_BRAND.fullmatch(pieces[-1].lower())) or (
        len(pieces) == 2
        and (
            _STARTS_A_BRAND.fullmatch(pieces[0].lower())
            or (run.istitle() and not min(pieces, key=len)[3:])
        )
    )
    # Enough short words can spell anything, so each must be worth the letters that it explains.
    is_chance = likelihood < -2 - len(run) or frequency(run) > max(0, likelihood + 9)
    return (run,) if is_brand or is_chance else pieces


def _is_piece(letters: str) -> bool:
    least = _PIECE_FROM if is_ordinary(letters) else _NAME_PIECE_FROM
    return len(letters) > 1 and is_word(letters) and frequency(letters) >= least


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(gzip.decompress(ORDINARY_WORDS_FILE.read_bytes()).decode().split())


@once
def _frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_dict  # here, since scoring needs none of it

    frequencies: dict[str, float] = get_frequency_dict("en", "large")
    return frequencies
