"""`qacap study`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from qacap.cli import options
from qacap.cli.serve import database_file
from qacap.cli.study_report import export, report
from qacap.data import parse_split
from qacap.study.design import StudySettings
from qacap.study.protocol import DEFAULT, read_protocol, shipped_protocols

_file = click.Path(dir_okay=False, path_type=Path)
_defaults = StudySettings()


@click.group(commands=[report, export])
def study() -> None:
    """Run a blinded rating study: create it, share its link, and report."""


@study.command()
@click.argument("name")
@click.option(
    "--images",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of photos. If it is part of a data set, its references are kept too.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help=f"{options.MODEL_HELP} Repeat it for several.",
)
@click.option(
    "--captions",
    type=_file,
    help="In place of models: a table (CSV, TSV, JSON Lines or xlsx) of image, system, caption.",
)
@click.option("--contexts", type=_file, help="A table of image and context: the page's text.")
@click.option(
    "--without-context",
    is_flag=True,
    help="Also run each model without the page's text, as a system of its own.",
)
@click.option(
    "--protocol",
    default=DEFAULT,
    show_default=True,
    metavar="NAME|FILE",
    help=f"One of {', '.join(shipped_protocols())}, or a TOML file of your own.",
)
@click.option(
    "--noise",
    "noises",
    multiple=True,
    type=options.noise_kind,
    help="A condition beside the clean photo. Repeat it for several.",
)
@options.severity
@options.seed
@click.option("--split", metavar="NAME", help="Take only this split of a data set.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Take a sample of N photos.")
@click.option("--raters-per-item", default=_defaults.raters_per_item, show_default=True)
@click.option("--items-per-rater", type=int, help="Left out, a rater goes on until none is left.")
@click.option(
    "--lease-minutes",
    default=float(_defaults.lease_minutes),
    show_default=True,
    help="How long an unanswered item is held for its rater.",
)
@click.option("--completion-code", metavar="CODE", help="Prolific's, shown to raters who finish.")
@database_file
def create(
    name: str,
    images: Path,
    models: Sequence[str],
    captions: Path | None,
    contexts: Path | None,
    without_context: bool,
    protocol: str,
    noises: Sequence[str],
    split: str | None,
    limit: int | None,
    db: Path,
    **settings: Any,
) -> None:
    """Freeze photos and their captions as a study. `qacap serve` then shows it at /study/NAME."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.catalogue import describe
    from qacap.study.creation.build import Build
    from qacap.study.creation.freeze import freeze, refuse_taken_name
    from qacap.study.creation.request import StudyRequest, plan_photos

    request = StudyRequest(
        name,
        images,
        read_protocol(protocol),
        StudySettings.parse(settings, "Not created"),
        models=models,
        captions=captions,
        contexts=contexts,
        without_context=without_context,
        noises=noises,
        split=parse_split(split) if split else None,
        limit=limit,
    )
    photos = plan_photos(request)
    if db.exists():
        with SqliteFile(db).reading() as existing:
            refuse_taken_name(existing, name)
    with _progress_bar() as progress, Build(request, photos, progress).design() as design:
        database = SqliteFile(db)
        created = freeze(database, design)
    click.echo(f"Created {name} in {db}. {describe(database, created)}")
    click.echo(f"With `qacap serve --db {db}` running, raters open /study/{name}")


@study.command()
@click.argument("name")
@click.option(
    "--rater", required=True, metavar="ID", help="Their ID, or the hash that exports show for it."
)
@database_file
def erase(name: str, rater: str, db: Path) -> None:
    """Erase all that one rater did in a study. Their items go to other raters."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.rating.session import erase_rater

    done = erase_rater(SqliteFile.existing(db), name, rater)
    click.echo(f"Erased the rater from {name}, with their answers to {done} of its items.")


@contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    from tqdm import tqdm

    with tqdm(unit="photo", leave=False, disable=None) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if done == 0:
                bar.set_description(stage)
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
