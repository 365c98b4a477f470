"""VizWiz-VQA's accuracy (Gurari et al. 2018), which sets a short answer against ten people's."""

import re
from collections.abc import Sequence
from functools import lru_cache

from qacap.caption import UNANSWERABLE

_NUMBERS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
_AS_DIGITS = {word: str(value) for value, word in enumerate(_NUMBERS)} | {"none": "0"}
_AGREEING_FOR_FULL_MARKS = 3


@lru_cache(maxsize=100_000)
def normalised(answer: str) -> str:
    """In lower case, without punctuation or articles, and with number words as digits.

    The official scorer keeps apostrophes and ampersands, which people's answers are stored without.
    """
    text = re.sub(r"(?<=\d),(?=\d)|\.(?!\d)|['’]", "", answer.lower())
    words = re.sub(r"""[;/\[\]"{}()=+\\_><@&`,?!-]""", " ", text).split()
    return " ".join(_AS_DIGITS.get(word, word) for word in words if word not in ("a", "an", "the"))


def agreeing(answer: str, people: Sequence[str]) -> int:
    """How many people gave this answer. It is wrong if none did."""
    return list(map(normalised, people)).count(normalised(answer)) if answer.strip() else 0


def accuracy(answer: str, people: Sequence[str]) -> float:
    """From 0 to 1: the mean, over leaving out each person, of a third for each who agrees."""
    agree, size = agreeing(answer, people), len(people)
    without_one, without_another = (
        min(1, n / _AGREEING_FOR_FULL_MARKS) for n in (agree - 1, agree)
    )
    return (agree * without_one + (size - agree) * without_another) / size


def is_declined(answer: str) -> bool:
    return normalised(answer) in ("", UNANSWERABLE)


def commonest(people: Sequence[str]) -> str:
    """The answer that most people gave, as the first of them spelt it. Empty if there is none."""
    return max(people, key=lambda answer: agreeing(answer, people), default="")
