"""`qacap study`, from a plan to an export. `study_manage.py` has the commands for a running one."""

import gc
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import qacap.study
from qacap.cli import options, study_manage
from qacap.cli.serve import database_file
from qacap.data import parse_split
from qacap.database import DEFAULT_FILE
from qacap.errors import SettingError
from qacap.study.design import StudySettings
from qacap.study.protocol import DEFAULT, shipped_protocols

_file = click.Path(dir_okay=False, path_type=Path)
_folder = click.Path(exists=True, file_okay=False, path_type=Path)
_defaults = StudySettings()
_SOURCE_OPTIONS = [
    options.models("Repeat it for several."),
    options.prompt,
    options.cache,
    click.option(
        "--captions",
        multiple=True,
        type=_file,
        help="A table of image, system and caption or answer, with or without models. Repeat it.",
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
_FOR_PAPER = "Show only this one in a .tex, .pdf or .svg file. Repeat it for several."


@click.group(commands=study_manage.COMMANDS)
def study() -> None:
    """Run a blinded rating study: plan it, create it, share its link, manage it, and report."""


def _option(name: str, metavar: str, text: str) -> Callable[[Any], Any]:
    """Its value is checked where Python's and the pages' are."""
    return click.option(f"--{name}", metavar=metavar, help=text)


_win_rate = _option("win-rate", "P", "The share of votes that the better system wins, such as 0.6.")
_difference = _option("difference", "D", "How far it is ahead on a scale, or in a rate.")
_question = _option("question", "ID", "The question that the effect is on.  [default: the first]")


@study.command()
@_option("protocol", "NAME|FILE", "[default: pairwise, or thumb for a difference]")
@_option("systems", "N", "How many are compared.  [default: 2]")
@_win_rate
@_difference
@_question
@_option("pilot", "NAME", "A study from which to measure all that you do not give.")
@_option("power", "P", "The chance of showing the effect, if it is there.  [default: 0.8]")
@_option("raters-per-item", "N", "[default: 3]")
@_option("items-per-rater", "N", "[default: ten minutes' worth, or fewer so as to have 20 raters]")
@_option("hourly-pay", "PAY", "In any currency.  [default: 9]")
@_option("seconds-per-item", "S", "[default: a guess from the protocol]")
@_option("spread", "SD", "One answer's standard deviation.  [default: a quarter of the scale]")
@_option("photo-likeness", "R", "The correlation of two answers on one item.  [default: 0.3]")
@_option("rater-likeness", "R", "That of one rater's answers on one system.  [default: 0.02]")
@click.option("--independent", is_flag=True, help="Give each judgement its own photo and rater.")
@database_file
@options.as_json()
def plan(as_json: bool, **options: Any) -> None:
    """Work out the photos, raters, time and cost that it takes to show an effect."""
    planned = qacap.study.plan(**_given(options))
    click.echo(planned.as_json() if as_json else planned.as_text())


@study.command()
@click.argument("name")
@click.option("--raters", required=True, metavar="N", help="How many come.")
@_option("screen-readers", "N", "How many of them use a screen reader.  [default: 0]")
@_win_rate
@_difference
@_question
@_option("seed", "N", "[default: 0]")
@click.option(
    "--output", type=click.Path(path_type=Path), help="Also write a file, as `export` does."
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@database_file
@options.as_json()
def simulate(as_json: bool, **options: Any) -> None:
    """Rehearse: print the report of a copy of a study, after simulated raters.

    All systems are equally good, unless you give the first a win rate or a difference.
    """
    report = qacap.study.simulate(**_given(options))
    click.echo(report.as_json() if as_json else report.as_text())


def _source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Where the captions come from. The command gets these under `StudyRequest`'s own names."""
    for option in reversed(_SOURCE_OPTIONS):
        command = option(command)
    return command


@study.command()
@click.argument("name")
@click.option(
    "--images",
    required=True,
    type=_folder,
    help="The folder of photos. If it is part of a data set, its references are kept too.",
)
@options.task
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
    """Freeze photos and their captions or answers as a study, to be served at /study/NAME."""
    from qacap.database.sqlite_file import SqliteFile

    with _progress_bar("photo") as progress:
        created = qacap.study.create(name, db=db, progress=progress, **options)
    click.echo(created)
    serve = ["qacap", "serve", *(["--db", str(db)] if db != DEFAULT_FILE else [])]
    if (kept_in := SqliteFile.for_command(db).kept_in) != db:
        serve += ["--storage", str(kept_in)]
    click.echo(f"With `{shlex.join(serve)}` running, raters open /study/{name}")


@study.command()
@click.argument("name")
@click.option("--raters-per-item", type=int, help="The new quota.")
@click.option("--images", type=_folder, help="A folder with more photos.")
@_source_options
@database_file
def extend(name: str, raters_per_item: int | None, db: Path, **sources: Any) -> None:
    """Give a study more raters for each item, more photos, or both."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.creation import freeze
    from qacap.study.creation.build import Build
    from qacap.study.creation.request import plan_extension
    from qacap.study.management.control import reopening_hint, set_quota
    from qacap.study.management.participation import describe_size

    if raters_per_item is not None:
        StudySettings.parse({"raters_per_item": raters_per_item}, "Not changed")
    if not sources["images"] and (sources["models"] or sources["captions"] or not raters_per_item):
        raise SettingError("Give --raters-per-item, or --images with their models or captions.")
    database = SqliteFile.existing(db)
    if sources["images"]:
        request, photos = plan_extension(database, name, **sources)
        with (
            _progress_bar("photo") as progress,
            Build(request, photos, progress).design() as design,
        ):
            extended = freeze.extend(database, design)
        size = describe_size(database, extended)
        click.echo(f"Extended {extended.name}. {size} {reopening_hint(extended)}".strip())
    if raters_per_item:
        click.echo(set_quota(database, name, raters_per_item))


@study.command()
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
    with _progress_bar("item") as progress:
        outcome = qacap.study.judge(name, model, limit=limit, db=db, progress=progress)
    click.echo(outcome)


@study.command()
@click.argument("name")
@click.option(
    "--scores",
    type=_file,
    help="A table of image, system and your own scores, to check against the raters.",
)
@click.option(
    "--photo-match", is_flag=True, help="First measure and store that score for all captions."
)
@database_file
@options.as_json()
def report(name: str, scores: Path | None, photo_match: bool, db: Path, as_json: bool) -> None:
    """Print a study's results, with intervals."""
    # The records hold no cycles, and searching them for some would add a tenth to the time.
    gc.disable()
    try:
        with _progress_bar("photo") as progress:
            results = qacap.study.report(
                name, scores=scores, photo_match=photo_match, db=db, progress=progress
            )
    finally:
        gc.enable()
    click.echo(results.as_json() if as_json else results.as_text())


@study.command()
@click.argument("name", required=False)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="Rows (.csv, .jsonl), a table (.tex), a figure (.pdf, .svg), or all in a folder or .zip.",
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
@click.option("--system", "systems", multiple=True, metavar="NAME", help=_FOR_PAPER)
@click.option("--question", "questions", multiple=True, metavar="ID", help=_FOR_PAPER)
@click.option("--group", "groups", multiple=True, metavar="NAME", help=_FOR_PAPER)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@database_file
def export(
    name: str | None, output: Path, page: str | None, force: bool, db: Path, **options: Any
) -> None:
    """Write a study's judgements, a table or a figure for a paper, or a whole data set."""
    from qacap.database.sqlite_file import SqliteFile
    from qacap.study.exports.sources import PAGE_EXPORTS

    if page and not name:
        PAGE_EXPORTS[page](SqliteFile.existing(db, read_only=True)).write(output, force)
    elif name and not page:
        qacap.study.export(name, output, force=force, db=db, **options)
    else:
        raise SettingError("Give either a study's name or --compare-page or --preview-page.")
    click.echo(f"Wrote {output}.", err=True)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def _progress_bar(unit: str) -> Iterator[qacap.study.Progress]:
    from tqdm import tqdm

    with tqdm(unit=unit, leave=False, disable=None) as bar:

        def show(stage: str, done: int, total: int) -> None:
            if done == 0:
                bar.set_description(stage)
                bar.reset(total)
            bar.update(done - bar.n)

        yield show
