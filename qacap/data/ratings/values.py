"""A rating's value: a number, a word or none."""

import json
import re
from collections.abc import Callable, Mapping

from qacap.data.table.cells import NARROWED, cell_values, is_missing, is_placeholder, name_key

_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,2})?", re.ASCII | re.I)
_AS_ASCII = NARROWED | {ord("\N{MINUS SIGN}"): ord("-")}
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def as_number(text: str) -> float | None:
    """4, 4.0 and 4,0 are one number."""
    plain = text.translate(_AS_ASCII)
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def as_category(text: str) -> str:
    """Yes and yes are one category, and so is a list of choices in any order."""
    choices = sorted(map(name_key, cell_values(text)))
    return choices[0] if len(choices) == 1 else json.dumps(choices, ensure_ascii=False)


def could_be_thousands(text: str) -> bool:
    return bool(_THOUSANDS_OR_DECIMALS.fullmatch(text.translate(_AS_ASCII)))


def missing_test(counts: Mapping[str, int]) -> Callable[[str], bool]:
    """Choose the test for no value: None is none among numbers, and an answer among words."""
    given = {text: count for text, count in counts.items() if not is_placeholder(text)}
    numbers = sum(count for text, count in given.items() if as_number(text) is not None)
    return is_placeholder if 2 * numbers >= sum(given.values()) else is_missing
