"""`qacap evaluate`, and the commands that use its results: `table` and `reproduce`."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from qacap.cli import options
from qacap.errors import QacapError, SettingError
from qacap.evaluation.report import all_tables, chosen_table, summarise
from qacap.evaluation.results import OPTIONAL_PARTS, Results, result_files
from qacap.files import write_atomically
from qacap.photos.noise import KINDS
from qacap.tables import one_line

_MOST_LISTED = 20


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    required=True,
    metavar="NAME",
    help=f"{options.MODEL_HELP} Repeat it to compare several.",
)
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
@click.option("--meteor", is_flag=True, help="Add METEOR, which needs Java and pycocoevalcap.")
@click.option("--spice", is_flag=True, help="Add SPICE, which also needs Stanford CoreNLP.")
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
@click.option("--json", "as_json", is_flag=True, help="Print the result file's content.")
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
    help="A .tex or .csv file. Left out, the table is printed.",
)
def table(results: Path, label: str | None, output: Path | None, **chosen: Sequence[str]) -> None:
    """Make one table for a paper from a result file, or from a folder that holds one."""
    if output and output.suffix.lower() not in (".tex", ".csv"):
        raise SettingError("--output must end in .tex or .csv.")
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._-]+", label):
        raise SettingError("A label can hold letters, digits and the marks : . _ and - only.")
    file, *others = result_files(results)
    if others:
        names = ", ".join(each.name for each in [file, *others])
        raise SettingError(f"{results} holds several result files. Name one of: {names}.")
    made = chosen_table(Results.read(file), **chosen)
    made = replace(made, label=label or made.label)
    if output is None:
        click.echo(made.as_text())
        return
    is_csv = output.suffix.lower() == ".csv"
    write_atomically(output, made.as_csv() if is_csv else made.as_latex().encode())
    click.echo(f"Wrote {output}.", err=True)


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
