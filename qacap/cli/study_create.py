"""`qacap study create` and `qacap study extend`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from qacap import study
from qacap.cli import options
from qacap.cli.serve import database_file
from qacap.data import parse_split
from qacap.errors import SettingError
from qacap.study.design import StudySettings
from qacap.study.protocol import DEFAULT, shipped_protocols

_file = click.Path(dir_okay=False, path_type=Path)
_folder = click.Path(exists=True, file_okay=False, path_type=Path)
_defaults = StudySettings()
_SOURCE_OPTIONS = [
    click.option(
        "--model",
        "models",
        multiple=True,
        metavar="NAME",
        help=f"{options.MODEL_HELP} Repeat it for several.",
    ),
    options.prompt,
    options.cache,
    click.option(
        "--captions",
        multiple=True,
        type=_file,
        help="A table of image, system and caption, beside or in place of models. Repeat it.",
    ),
    click.option(
        "--contexts",
        type=_file,
        help="A table of image, and any of context (the page's text), question and answer.",
    ),
    click.option(
        "--without-context",
        is_flag=True,
        help="Also run each model without the page's text, as a system of its own.",
    ),
    click.option(
        "--split",
        metavar="NAME",
        callback=lambda _, __, name: parse_split(name) if name else None,
        help="Take only this split of a data set.",
    ),
    click.option("--limit", type=click.IntRange(1), metavar="N", help="Take a sample of N photos."),
]


def _source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Where the captions come from. The command gets these under `StudyRequest`'s own names."""
    for option in reversed(_SOURCE_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("name")
@click.option(
    "--images",
    required=True,
    type=_folder,
    help="The folder of photos. If it is part of a data set, its references are kept too.",
)
@_source_options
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
@click.option("--raters-per-item", default=_defaults.raters_per_item, show_default=True)
@click.option("--items-per-rater", type=int, help="Left out, a rater goes on until none is left.")
@click.option(
    "--lease-minutes",
    default=float(_defaults.lease_minutes),
    show_default=True,
    help="How long an unanswered item, and a paid rater's place, are held.",
)
@click.option("--completion-code", metavar="CODE", help="Prolific's, shown to raters who finish.")
@click.option("--no-consent-code", metavar="CODE", help="Prolific's, for those who do not consent.")
@database_file
def create(name: str, db: Path, **options: Any) -> None:
    """Freeze photos and their captions as a study. `qacap serve` then shows it at /study/NAME."""
    with progress_bar("photo") as progress:
        created = study.create(name, db=db, progress=progress, **options)
    click.echo(created)
    click.echo(f"With `qacap serve --db {db}` running, raters open /study/{name}")


@click.command()
@click.argument("name")
@click.option("--raters-per-item", type=int, help="The new quota.")
@click.option("--images", type=_folder, help="A folder with more photos.")
@_source_options
@database_file
def extend(name: str, raters_per_item: int | None, db: Path, **sources: Any) -> None:
    """Give a study more raters for each item, more photos, or both."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.creation import extension
    from qacap.study.creation.build import Build
    from qacap.study.management.control import reopening_hint, set_quota
    from qacap.study.management.progress import describe_size

    if raters_per_item is not None:
        StudySettings.parse({"raters_per_item": raters_per_item}, "Not changed")
    if not sources["images"] and (sources["models"] or sources["captions"] or not raters_per_item):
        raise SettingError("Give --raters-per-item, or --images with their models or captions.")
    database = SqliteFile.existing(db)
    if sources["images"]:
        request, photos = extension.plan_extension(database, name, **sources)
        with progress_bar("photo") as progress, Build(request, photos, progress).design() as design:
            extended = extension.extend(database, design)
        size = describe_size(database, extended)
        click.echo(f"Extended {extended.name}. {size} {reopening_hint(extended)}".strip())
    if raters_per_item:
        click.echo(set_quota(database, name, raters_per_item))


@contextmanager
def progress_bar(unit: str) -> Iterator[study.Progress]:
    from tqdm import tqdm

    with tqdm(unit=unit, leave=False, disable=None) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if done == 0:
                bar.set_description(stage)
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
