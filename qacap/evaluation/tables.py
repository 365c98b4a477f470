"""Results as rows of text, for the terminal and the results page alike."""

from dataclasses import dataclass

from qacap.evaluation.results import Results, Scores, Slice
from qacap.metrics.intervals import Estimate
from qacap.metrics.titles import TITLES

# Below this, a bootstrap interval is far too narrow, so none is shown.
FEWEST_FOR_AN_INTERVAL = 10


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([self.caption, *lines])


def figure(score: Estimate, photos: int, sign: str = "") -> str:
    if photos < FEWEST_FOR_AN_INTERVAL:
        return f"{score.value:{sign}z.1f} (too few to tell)"
    return f"{score.value:{sign}z.1f} ({score.low:{sign}z.1f} to {score.high:{sign}z.1f})"


def cider_table(results: Results) -> Table:
    """Each system on each slice, and its lead over the first system."""
    first, *others = results.systems
    names = [*results.systems, *(f"{name} minus {first}" for name in others)]
    columns = [
        [figure(rows[name]["cider"], each.photos, _sign(name, each)) for name in names]
        for each in results.slices
        for rows in [_named_scores(each)]
    ]
    labels = [f"{each.label} ({each.photos:,})" for each in results.slices]
    caption = "CIDEr-D, with 95% intervals"
    if len(labels) > len(names):
        rows = [[label, *column] for label, column in zip(labels, columns, strict=True)]
        return Table(caption, ["Photos (number)", *names], rows)
    return Table(
        caption, ["System", *labels], [[*row] for row in zip(names, *columns, strict=True)]
    )


def full_table(each: Slice) -> Table:
    """Every score of every system, and every paired difference."""
    metrics = list(next(iter(each.scores.values())))
    rows = [
        [name, *(figure(scores[metric], each.photos, _sign(name, each)) for metric in metrics)]
        for name, scores in _named_scores(each).items()
    ]
    header = ["System", *(TITLES.get(metric, metric) for metric in metrics)]
    return Table(f"{each.label}: {each.photos:,} photo(s)", header, rows)


def _named_scores(each: Slice) -> dict[str, Scores]:
    return each.scores | {f"{gap.system} minus {gap.minus}": gap.scores for gap in each.differences}


def _sign(name: str, each: Slice) -> str:
    return "" if name in each.scores else "+"
