"""Phrases that the report's findings and its methods paragraph share."""

from collections.abc import Iterable

from qacap.study.design import CLEAN
from qacap.study.protocol import Group

RATERS: dict[Group, str] = {"sighted": "sighted rater", "screen_reader": "screen-reader user"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def noise_name(condition: str) -> str:
    return "no noise" if condition == CLEAN else condition
