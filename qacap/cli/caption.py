"""`qacap caption` and `qacap ask`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from qacap.caption import Caption, Request, caption_as_json, checked_question
from qacap.cli import options
from qacap.data.photo_names import photos_under
from qacap.errors import PhotoError
from qacap.models.checkpoint import CONTEXT_MODEL, DEFAULT_PAIR
from qacap.models.loading import for_questions, parse_models
from qacap.models.naming import NamedModel
from qacap.photos.noise import Change, Noise
from qacap.safety.policy import Policy
from qacap.tables import one_line


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help=f"{options.MODEL_HELP} Repeat it for several.  "
    f"[default: {', '.join(DEFAULT_PAIR)}; with --context, {CONTEXT_MODEL}]",
)
@click.option("--noise", "kind", type=options.noise_kind, help="Add this noise first.")
@options.severity
@options.seed
@click.option("--context", default="", metavar="TEXT", help="The text around the picture.")
@options.prompt
@options.cache
@options.policy
@click.option("--read", is_flag=True, help="Print all the text in each photo, in reading order.")
@click.option("--json", "as_json", is_flag=True, help="One JSON line for each image and model.")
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
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help=f"{options.MODEL_HELP} Repeat it for several.  [default: {', '.join(DEFAULT_PAIR)}]",
)
@click.option("--noise", "kind", type=options.noise_kind, help="Add this noise first.")
@options.severity
@options.seed
@options.cache
@options.policy
@click.option("--json", "as_json", is_flag=True, help="One JSON line for each question and model.")
def ask(
    paths: Sequence[str],
    question: str,
    models: Sequence[str],
    kind: str | None,
    severity: float | None,
    seed: int,
    cache: bool,
    policy: Policy,
    as_json: bool,
) -> None:
    """Answer a question about photos, or say that they do not tell."""
    noise = _noise(kind, severity, seed)
    question = checked_question(question or "")
    named = list(map(for_questions, parse_models(models or DEFAULT_PAIR)))
    asked = [
        (file, Request(Path(file), noise, folder=folder, question=question))
        for file, folder in _expand_folders(paths)
    ]
    _print_rows(named, asked, policy, cache, as_json)


def _noise(kind: str | None, severity: float | None, seed: int) -> Noise | None:
    if severity is not None and kind is None:
        raise click.UsageError("--severity needs --noise.")
    return Noise(kind, severity, seed) if kind else None


def _print_rows(
    named: Sequence[NamedModel],
    asked: Sequence[tuple[str, Request]],
    policy: Policy,
    cache: bool,
    as_json: bool,
    read: bool = False,
) -> None:
    """`asked` has each request with its file's name as the user typed it."""
    from qacap.engine import Engine

    if others := [each.name for each in named if each.prefix]:
        names = one_line(" or ".join(others))
        click.echo(f"The verdicts and messages are qacap's own, and not from {names}.", err=True)
    failed = False
    outcomes = Engine(named, policy, cache=cache).run(request for _, request in asked)
    for (image, request), outcome in zip(asked, outcomes, strict=True):
        if isinstance(outcome, PhotoError):
            failed = True
            why = "The folder has no photos in it." if Path(image).is_dir() else str(outcome)
            click.echo(f"{click.format_filename(image)}: {why}", err=True)
            if as_json:
                click.echo(json.dumps({"image": image, "error": why}))
            continue
        for row in outcome:
            model, answer = row.system.name, row.caption
            line = (
                _json_line(image, model, answer, request.noise)
                if as_json
                else _text_line(image, model, answer)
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


def _text_line(image: str, model: str, answer: Caption) -> str:
    confidence = "-" if answer.confidence is None else f"{answer.confidence:.0%}"
    columns = click.format_filename(image), model, confidence, answer.text, answer.verdict
    return "\t".join(one_line(str(cell)) for cell in [*columns, answer.message])
