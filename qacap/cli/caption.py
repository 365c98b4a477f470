"""`qacap caption` and `qacap ask`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from qacap.caption import Caption, Request, caption_as_json, checked_question
from qacap.cli import options
from qacap.data.photo_names import photos_under
from qacap.data.questions import read_listed_questions
from qacap.errors import PhotoError, QacapError
from qacap.models.checkpoint import CONTEXT_MODEL, DEFAULT_PAIR
from qacap.models.external.file import NOT_IN_FILE
from qacap.models.loading import for_questions, parse_models
from qacap.models.naming import NamedModel
from qacap.photos.noise import Change, Noise
from qacap.photos.opening import has_more_pages
from qacap.safety.policy import Policy
from qacap.tables import one_line

if TYPE_CHECKING:
    from qacap.engine import Engine, Row

# A photo's name as the user knows it, with its request or why there can be none.
_Asked = tuple[str, Request | QacapError]
_FIRST_PAGE = "The file has several pages, and only the first was looked at."
_NO_PHOTOS = "The folder has no photos in it."


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@options.models(
    f"Repeat it for several.  [default: {', '.join(DEFAULT_PAIR)}; with --context, {CONTEXT_MODEL}]"
)
@click.option("--noise", "kind", type=options.noise_kind, help="Add this noise first.")
@options.severity
@options.seed
@click.option("--context", default="", metavar="TEXT", help="The text around the picture.")
@options.prompt
@options.cache
@options.policy
@click.option("--read", is_flag=True, help="Print all the text in each photo, in reading order.")
@options.as_json("One JSON line for each image and model.")
def caption(
    paths: Sequence[str],
    models: Sequence[str],
    kind: str | None,
    severity: float | None,
    seed: int,
    context: str,
    prompt: str | None,
    cache: bool,
    policy: Policy,
    read: bool,
    as_json: bool,
) -> None:
    """Caption photos, and the photos in folders."""
    noise = _noise(kind, severity, seed)
    usual = [CONTEXT_MODEL] if context.strip() else DEFAULT_PAIR
    named = parse_models(models or usual, prompt)

    asked = [
        (file, Request(Path(file), noise, context, folder=folder))
        for file, folder in _expand_folders(paths)
    ]
    _print_rows(named, asked, policy, cache, as_json, read)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--question", metavar="TEXT", help="What to ask about each photo.")
@click.option(
    "--questions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="VizWiz-VQA's JSON, or a table with the columns image and question.",
)
@options.models(f"Repeat it for several.  [default: {', '.join(DEFAULT_PAIR)}]")
@click.option("--noise", "kind", type=options.noise_kind, help="Add this noise first.")
@options.severity
@options.seed
@options.cache
@options.policy
@options.as_json("One JSON line for each question and model.")
def ask(
    paths: Sequence[str],
    question: str | None,
    questions: Path | None,
    models: Sequence[str],
    kind: str | None,
    severity: float | None,
    seed: int,
    cache: bool,
    policy: Policy,
    as_json: bool,
) -> None:
    """Answer questions about photos, or say that the photos do not tell."""
    noise = _noise(kind, severity, seed)
    if (question is None) == (questions is None):
        raise click.UsageError("Give either --question TEXT or --questions FILE.")
    if questions:
        asked = list(_listed_questions(questions, paths, noise))
    else:
        question = checked_question(question or "")
        asked = [
            (file, Request(Path(file), noise, folder=folder, question=question))
            for file, folder in _expand_folders(paths)
        ]
    named = list(map(for_questions, parse_models(models or DEFAULT_PAIR)))
    _print_rows(named, asked, policy, cache, as_json, with_questions=bool(questions))


def _listed_questions(file: Path, paths: Sequence[str], noise: Noise | None) -> Iterator[_Asked]:
    """In the file's order. A path that was typed and gets no question is then reported."""
    given = {Path(name): (name, folder) for name, folder in _expand_folders(paths)}
    photos = [path for path in given if path.is_file()]
    folders = {given[photo][1] or photo.parent for photo in photos}
    listed = read_listed_questions(file, photos, folders) if photos else []
    for each in listed:
        if isinstance(each.photo, Path):
            name, folder = given[each.photo]
            yield name, Request(each.photo, noise, folder=folder, question=each.question)
        else:
            yield each.image, each.photo
    unasked = 0
    for path in sorted(given.keys() - {each.photo for each in listed}):
        name, folder = given[path]
        if folder:
            unasked += 1
        elif path.is_file():
            yield name, QacapError(f"{file} has no question that can be asked about it.")
        else:
            yield name, QacapError(_NO_PHOTOS if path.is_dir() else "The file does not exist.")
    if unasked:
        click.echo(f"{unasked} photo(s) have no question in {file}, and are left out.", err=True)


def _noise(kind: str | None, severity: float | None, seed: int) -> Noise | None:
    if severity is not None and kind is None:
        raise click.UsageError("--severity needs --noise.")
    return Noise(kind, severity, seed) if kind else None


def _print_rows(
    named: Sequence[NamedModel],
    asked: Sequence[_Asked],
    policy: Policy,
    cache: bool,
    as_json: bool,
    read: bool = False,
    with_questions: bool = False,
) -> None:
    from qacap.engine import Engine

    engine = Engine(named, policy, cache=cache)
    if others := [each.name for each in named if each.prefix]:
        names = one_line(" or ".join(others))
        click.echo(f"The verdicts and messages are qacap's own, and not from {names}.", err=True)
    failed = False
    for (image, _), outcome in zip(asked, _outcomes(engine, asked), strict=True):
        if isinstance(outcome, QacapError):
            failed = True
            is_folder = isinstance(outcome, PhotoError) and Path(image).is_dir()
            why = _NO_PHOTOS if is_folder else str(outcome)
            click.echo(one_line(f"{click.format_filename(image)}: {why}"), err=True)
            if as_json:
                click.echo(json.dumps({"image": image, "error": why}))
            continue
        for row in outcome:
            model, answer, request = row.system.name, row.caption, row.request
            notices = [answer.notice]
            if answer.question and answer.notice == NOT_IN_FILE.notice:
                notices = ["No answer: the file does not list this question about this photo."]
            notices += [_FIRST_PAGE] if has_more_pages(Path(image)) else []
            answer = replace(answer, notice=" ".join(filter(None, notices)) or None)
            line = (
                _json_line(image, model, answer, request.noise)
                if as_json
                else _text_line(image, model, answer, with_questions)
            )
            click.echo(line)
            if answer.notice or (request.context.strip() and not answer.context):
                notice = answer.notice or "This model does not read context."
                click.echo(f"{click.format_filename(image)}: {model}: {one_line(notice)}", err=True)
        if read and not as_json:
            text = outcome[0].caption.reading and outcome[0].caption.reading.text
            click.echo("\n".join(map(one_line, (text or "No text was found.").splitlines())))
    if failed:
        raise SystemExit(1)


def _outcomes(engine: "Engine", asked: Sequence[_Asked]) -> Iterator["list[Row] | QacapError"]:
    """In the order asked. A photo's requests are run together, so that it is looked at once."""
    by_photo: dict[str, list[Request]] = {}
    for image, request in asked:
        if isinstance(request, Request):
            by_photo.setdefault(image, []).append(request)
    requests = [request for alike in by_photo.values() for request in alike]
    running = zip(requests, engine.run(requests), strict=True)
    done: dict[Request, list[Row] | PhotoError] = {}
    for _, request in asked:
        while isinstance(request, Request) and request not in done:
            done.update([next(running)])
        yield done.pop(request) if isinstance(request, Request) else request


def _expand_folders(paths: Sequence[str]) -> Iterator[tuple[str, Path | None]]:
    """Replace each folder by the photos under it. One without any stays, to be reported."""
    for path in paths:
        found = photos_under(Path(path)) if Path(path).is_dir() else []
        yield from ((str(each), Path(path)) for each in found) if found else [(path, None)]


def _json_line(image: str, model: str, answer: Caption, noise: Change | None) -> str:
    from qacap.safety.verdict import reason

    added = {"noise": noise.kind if noise else "none", "severity": getattr(noise, "severity", None)}
    added["reason"] = reason(answer)
    return json.dumps({"image": image, "model": model} | caption_as_json(answer) | added)


def _text_line(image: str, model: str, answer: Caption, with_question: bool) -> str:
    confidence = "-" if answer.confidence is None else f"{answer.confidence:.0%}"
    columns = click.format_filename(image), model, confidence, answer.text, answer.verdict
    last = [answer.message, answer.question] if with_question else [answer.message]
    return "\t".join(one_line(str(cell)) for cell in [*columns, *last])
