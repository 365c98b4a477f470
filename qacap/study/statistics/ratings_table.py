"""Agreement in a table of ratings made with any tool."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qacap.data.ratings import RatingColumns, read_ratings
from qacap.errors import QacapError
from qacap.metrics.intervals import Estimate
from qacap.study.statistics.alpha import Level, agreement
from qacap.study.statistics.jackknife import Sample, number


@dataclass(frozen=True)
class AgreementSummary:
    """Alpha, the mean and the counts, for a whole table or for one group of its ratings."""

    alpha: Estimate | None
    mean: Estimate | None
    """None for nominal values."""
    ratings: int
    items: int
    paired_items: int
    raters: int


@dataclass(frozen=True)
class TableAgreement:
    """Agreement in a whole table, and in each of its groups."""

    whole: AgreementSummary
    groups: dict[str, AgreementSummary]
    numeric: bool


def table_agreement(file: Path, columns: RatingColumns, level: Level) -> TableAgreement:
    """Read a table of ratings, and measure how well its raters agree."""
    ratings = read_ratings(file, columns, need_numbers=level != "nominal")
    given = [rating.value for rating in ratings]
    values = np.array(number(given) if level == "nominal" else given, dtype=float)
    items = number(rating.item for rating in ratings)
    raters = number(rating.rater for rating in ratings)
    photos = number(rating.photo for rating in ratings) if columns.photo else items

    def summarise(chosen: Sequence[int]) -> AgreementSummary:
        found = agreement(values[chosen], items[chosen], photos[chosen], raters[chosen], level)
        sample = Sample(photos[chosen], raters[chosen])
        return AgreementSummary(
            alpha=found.alpha,
            mean=None if level == "nominal" else sample.mean(values[chosen]),
            ratings=len(chosen),
            items=len(np.unique(items[chosen])),
            paired_items=found.items,
            raters=len(np.unique(raters[chosen])),
        )

    whole = summarise(range(len(ratings)))
    if whole.alpha is None:
        cause = (
            "the items with two or more raters all got the same value"
            if whole.paired_items
            else f"no item has two raters. Check that {' and '.join(columns.item)} name the item"
        )
        raise QacapError(f"Alpha is undefined for {file}: {cause}.")
    members = defaultdict(list)
    if columns.group:
        for index, rating in enumerate(ratings):
            members[rating.group].append(index)
    return TableAgreement(
        whole,
        {name: summarise(members[name]) for name in sorted(members)},
        numeric=not any(isinstance(value, str) for value in given),
    )
