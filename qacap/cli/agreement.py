"""`qacap agreement`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qacap.cli import options

if TYPE_CHECKING:
    from qacap.study.statistics.alpha import AgreementSummary, Level

_FORMAT_VERSION = 1


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--item",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="What was rated. Repeat it if it takes several columns.",
)
@click.option(
    "--rater",
    multiple=True,
    metavar="COLUMN",
    help="Who rated it. If each rater has a column, repeat it for each, or leave it out.",
)
@click.option(
    "--value",
    metavar="COLUMN",
    help="The rating. Leave it out if each rater, or each item, has a column.",
)
@click.option(
    "--level",
    type=click.Choice(["nominal", "ordinal", "interval"], case_sensitive=False),
    help="The level of measurement.  [default: nominal]",
)
@click.option(
    "--photo", metavar="COLUMN", help="Resample the items of one photo together, not one by one."
)
@click.option(
    "--by", metavar="COLUMN", help="Add figures for each system, rater group or the like."
)
@options.as_json()
def agreement(
    file: Path,
    item: tuple[str, ...],
    rater: tuple[str, ...],
    value: str | None,
    level: "Level | None",
    photo: str | None,
    by: str | None,
    as_json: bool,
) -> None:
    """Give Krippendorff's alpha for a table of ratings."""
    from qacap.data.ratings import RatingColumns
    from qacap.study.statistics.alpha import table_agreement

    measured = level or "nominal"
    found = table_agreement(file, RatingColumns(item, rater, value, photo, by), measured)
    if found.numeric and level is None:
        click.echo(
            "The values are numbers, but count as unordered names. For a scale, add "
            "--level ordinal or --level interval.",
            err=True,
        )
    if as_json:
        figures = {"format_version": _FORMAT_VERSION, "level": measured} | _figures(found.whole)
        if by:
            figures["by"] = {name: _figures(each) for name, each in found.groups.items()}
        click.echo(json.dumps(figures))
    else:
        rows = [("All", found.whole), *found.groups.items()]
        click.echo(_text(f"Krippendorff's alpha ({measured}), with 95% intervals", by or "", rows))


def _figures(summary: "AgreementSummary") -> dict[str, Any]:
    estimates = {"alpha": summary.alpha, "mean": summary.mean}
    return vars(summary) | {
        **{name: figure and figure.value for name, figure in estimates.items()},
        "intervals": {
            name: [figure.low, figure.high] if figure and figure.low is not None else None
            for name, figure in estimates.items()
        },
    }


def _text(caption: str, by: str, summaries: list[tuple[str, "AgreementSummary"]]) -> str:
    from qacap.study.reporting.blocks import cell
    from qacap.tables import Table

    header = [by, "alpha", "items", "rated twice or more", "raters", "ratings", "mean"]
    rows = [
        [
            name,
            cell(each.alpha, ".3f"),
            *(f"{count:,}" for count in (each.items, each.paired_items, each.raters, each.ratings)),
            cell(each.mean),
        ]
        for name, each in summaries
    ]
    shown = slice(0 if by else 1, None if summaries[0][1].mean else -1)
    return Table(caption, header[shown], [row[shown] for row in rows]).as_text()
