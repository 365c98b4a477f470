"""`qacap evaluate`, and the commands that use its results: `table` and `reproduce`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from qacap.cli import options
from qacap.errors import QacapError
from qacap.evaluation.report import all_tables, summarise
from qacap.evaluation.results import OPTIONAL_PARTS, Results, result_files
from qacap.photos.noise import KINDS
from qacap.tables import one_line

_MOST_LISTED = 20


@click.command()
@options.models("Repeat it to compare several.", required=True)
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A data set's folder, or a plain folder of photos.",
)
@options.task
@click.option(
    "--split", metavar="NAME", help="train, dev, test or all.  [default: test, or else dev]"
)
@click.option(
    "--noise",
    "kinds",
    multiple=True,
    default=["none"],
    type=options.NoiseChoice(["none", *KINDS], case_sensitive=False),
    help="Repeat it for several.",
)
@click.option(
    "--severity",
    "severities",
    multiple=True,
    type=click.FloatRange(0, 1),
    metavar="S",
    help="From 0 to 1. Repeat it for a curve. Left out, it is drawn for each photo.",
)
@options.seed
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Use at most N photos.")
@options.prompt
@click.option(
    "--without",
    multiple=True,
    type=click.Choice(OPTIONAL_PARTS, case_sensitive=False),
    help="Save time by leaving out the verdicts, the photo match or the reading of text.",
)
@options.cache
@options.meteor
@options.spice
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the results, each photo's row, the charts and the captions.",
)
@click.option(
    "--submission",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write every caption or answer to this file, as the VizWiz challenges take them.",
)
@click.option("--full", is_flag=True, help="Print every score, group and interval.")
@options.as_json("Print the result file's content.")
def evaluate(full: bool, as_json: bool, **asked: Any) -> None:
    """Caption photos, or answer their questions, with each model, and find how they fail."""
    from qacap.evaluation.evaluate import EvaluationRequest

    outcome = EvaluationRequest(**asked).run()
    results = outcome.results
    if as_json:
        click.echo(results.model_dump_json())
    else:
        click.echo(_every_table(results) if full else summarise(results))
    if outcome.file:
        from qacap.ui.pages.results.reliability import write_charts

        write_charts(results, charts := outcome.file.with_suffix(".html"))
        click.echo(f"Wrote {outcome.file}, and its reliability diagrams to {charts}", err=True)
        folder = shlex.quote(str(outcome.file.parent))
        click.echo(
            f"To see each photo, run `qacap serve --results {folder}` and open /failures.", err=True
        )
    if results.unreadable:
        raise QacapError(
            f"Scored without {len(results.unreadable)} unreadable photo(s), named above."
        )


@click.command()
@click.argument("results", type=click.Path(exists=True, path_type=Path))
@click.option("--system", "systems", multiple=True, metavar="NAME", help="[default: all]")
@click.option("--score", "scores", multiple=True, metavar="NAME", help="[default: the main score]")
@click.option(
    "--group",
    "groups",
    multiple=True,
    metavar="NAME",
    help="all, a difficulty, an answer type, a flaw or noise:KIND.  [default: all, each noise]",
)
@click.option("--label", metavar="LABEL", help="The LaTeX label, such as tab:main.")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table (.tex, .csv) or a figure (.pdf, .svg). Left out, the table is printed.",
)
def table(results: Path, label: str | None, output: Path | None, **chosen: Sequence[str]) -> None:
    """Make one table or figure for a paper from a result file, or from a folder that holds one."""
    from qacap.evaluation.for_paper import paper_table

    made = paper_table(results, output, label, **chosen)
    click.echo(f"Wrote {output}." if output else made.as_text(), err=bool(output))


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The data folder, if it has moved.",
)
def reproduce(folder: Path, data: Path | None) -> None:
    """Work out the figures in an output folder again, and say whether they match."""
    from qacap.evaluation import reproduction
    from qacap.study.exports.checking import reproduce_study
    from qacap.study.exports.formats import MANIFEST

    is_study = (folder / MANIFEST).exists()
    if is_study:
        checked = [reproduce_study(folder)]
    else:
        checked = [reproduction.reproduce(file, data) for file in result_files(folder)]
    for each in checked:
        differences, more = each.differences[:_MOST_LISTED], len(each.differences) - _MOST_LISTED
        verdict = "It differs:" if differences else f"All {each.figures:,} figures match."
        lines = [*differences, *[f"And {more:,} more."] * (more > 0), *each.notes]
        lines.append(f"To write {'it' if is_study else 'the rows'} again: {each.command}")
        click.echo("\n  ".join(map(one_line, [f"{each.file.name}: {verdict}", *lines])))
    if any(each.differences for each in checked):
        raise SystemExit(1)


def _every_table(results: Results) -> str:
    tables = all_tables(results)
    notes = [
        f"The {results.split} split. Brackets are 95% intervals; differences are paired.",
        results.note,
        f"Signature: {results.signature}",
    ]
    texts = [table.as_text() for table in tables]
    return "\n\n".join([*texts, "\n".join(filter(None, notes))])
