"""`qacap study judge`, `report` and `export`."""

import gc
from pathlib import Path
from typing import Any

import click

from qacap import study
from qacap.cli.serve import database_file
from qacap.cli.study_create import progress_bar
from qacap.errors import SettingError

_FOR_LATEX = "Show only this one in a .tex file. Repeat it for several."


@click.command()
@click.argument("name")
@click.option(
    "--model",
    required=True,
    envvar="QACAP_JUDGE",
    metavar="api:MODEL@URL",
    help="The endpoint, to which the study's photos are sent. NAME= in front names it.",
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Ask about only N more items.")
@database_file
def judge(name: str, model: str, limit: int | None, db: Path) -> None:
    """Have a model answer the questions. Its answers are never pooled with people's."""
    with progress_bar("item") as progress:
        outcome = study.judge(name, model, limit=limit, db=db, progress=progress)
    click.echo(outcome)


@click.command()
@click.argument("name")
@click.option(
    "--scores",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A table of image, system and your own scores, to check against the raters.",
)
@click.option(
    "--photo-match", is_flag=True, help="First measure and store that score for all captions."
)
@database_file
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def report(name: str, scores: Path | None, photo_match: bool, db: Path, as_json: bool) -> None:
    """Print a study's results, with intervals."""
    # The records hold no cycles, and searching them for some would add a tenth to the time.
    gc.disable()
    try:
        with progress_bar("photo") as progress:
            results = study.report(
                name, scores=scores, photo_match=photo_match, db=db, progress=progress
            )
    finally:
        gc.enable()
    click.echo(results.as_json() if as_json else results.as_text())


@click.command()
@click.argument("name", required=False)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="A .csv, .jsonl or .tex file, a new folder for everything, or that folder as a .zip.",
)
@click.option(
    "--compare-page",
    "page",
    flag_value="compare-page",
    help="In place of a study, the compare and alt text pages' judgements, which are not blinded.",
)
@click.option(
    "--preview-page",
    "page",
    flag_value="preview-page",
    help="In place of a study, the preview page's answers.",
)
@click.option(
    "--with-excluded", is_flag=True, help="Add the rows of excluded raters, marked as such."
)
@click.option("--system", "systems", multiple=True, metavar="NAME", help=_FOR_LATEX)
@click.option("--question", "questions", multiple=True, metavar="ID", help=_FOR_LATEX)
@click.option("--group", "groups", multiple=True, metavar="NAME", help=_FOR_LATEX)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@database_file
def export(
    name: str | None, output: Path, page: str | None, force: bool, db: Path, **options: Any
) -> None:
    """Write a study's judgements, its LaTeX table, or a whole data set."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.exports.sources import PAGE_EXPORTS

    if page and not name:
        PAGE_EXPORTS[page](SqliteFile.existing(db, read_only=True)).write(output, force)
    elif name and not page:
        study.export(name, output, force=force, db=db, **options)
    else:
        raise SettingError("Give either a study's name or --compare-page or --preview-page.")
    click.echo(f"Wrote {output}.", err=True)
