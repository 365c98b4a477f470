"""`qacap study report` and `qacap study export`."""

import gc
from pathlib import Path

import click

from qacap.cli.serve import database_file
from qacap.errors import SettingError


@click.command()
@click.argument("name")
@database_file
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def report(name: str, db: Path, as_json: bool) -> None:
    """Print a study's results, with intervals."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.reporting.building import build_report
    from qacap.study.reporting.sections import as_text
    from qacap.study.snapshot import read_records

    # The records hold no cycles, and searching them for some would add a tenth to the time.
    gc.disable()
    try:
        results = build_report(read_records(SqliteFile.existing(db, read_only=True), name))
    finally:
        gc.enable()
    click.echo(results.as_json() if as_json else as_text(results))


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
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@database_file
def export(
    name: str | None, output: Path, page: str | None, with_excluded: bool, force: bool, db: Path
) -> None:
    """Write a study's judgements, its LaTeX table, or a whole data set."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.exports.sources import PAGE_EXPORTS, study_export

    if bool(page) == bool(name):
        raise SettingError("Give either a study's name or --compare-page or --preview-page.")
    database = SqliteFile.existing(db, read_only=True)
    rows = (
        PAGE_EXPORTS[page](database) if page else study_export(database, str(name), with_excluded)
    )
    rows.write(output, force)
    click.echo(f"Wrote {output}.", err=True)
