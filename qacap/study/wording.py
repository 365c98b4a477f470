"""Phrases that a study's messages, findings and methods paragraph share."""

from collections.abc import Iterable

from qacap.study.design import CLEAN
from qacap.study.protocol import Group

RATERS: dict[Group, str] = {"sighted": "sighted rater", "screen_reader": "screen-reader user"}


def counted(count: int, noun: str) -> str:
    """A number with its noun, such as "1 item" or "1,200 items"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def noise_name(condition: str) -> str:
    return "no noise" if condition == CLEAN else condition


def quota_rule(quota: int, groups: int) -> str:
    """Which answers fill a quota, for a protocol that has questions for so many rater groups."""
    apart = ", counted apart for sighted raters and screen-reader users" if groups > 1 else ""
    return (
        f"The quota is {counted(quota, 'rater')} for each item{apart}. Raters who failed an "
        "attention check or were excluded fill no quota."
    )
