"""`qacap caption`."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from qacap.batch import caption_files
from qacap.caption import Caption, caption_as_json
from qacap.cli import options
from qacap.models.checkpoint import CONTEXT_MODEL, DEFAULT_PAIR
from qacap.models.loading import check_model
from qacap.photos.noise import Noise
from qacap.photos.opening import PHOTO_SUFFIXES
from qacap.safety.policy import Policy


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
@options.policy
@click.option("--json", "as_json", is_flag=True, help="One JSON line for each image and model.")
def caption(
    paths: Sequence[str],
    models: Sequence[str],
    kind: str | None,
    severity: float | None,
    seed: int,
    context: str,
    policy: Policy,
    as_json: bool,
) -> None:
    """Caption photos, and the photos in folders."""
    if severity is not None and kind is None:
        raise click.UsageError("--severity needs --noise.")
    noise = Noise(kind, severity, seed) if kind else None
    models = models or ([CONTEXT_MODEL] if context.strip() else DEFAULT_PAIR)
    for model in models:
        check_model(model)

    failed = False
    files = _expand_folders(paths)
    for image, outcome in caption_files(files, models, noise, policy, lambda _: [context]):
        if isinstance(outcome, str):
            failed = True
            click.echo(f"{click.format_filename(image)}: {outcome}", err=True)
            if as_json:
                click.echo(json.dumps({"image": image, "error": outcome}))
            continue
        for model, answer in zip(models, outcome, strict=True):
            click.echo((_json_line if as_json else _text_line)(image, model, answer))
            if context.strip() and (answer.notice or not answer.context):
                notice = answer.notice or "This model does not read context."
                click.echo(f"{click.format_filename(image)}: {model}: {notice}", err=True)
    if failed:
        raise SystemExit(1)


def _expand_folders(paths: Sequence[str]) -> Iterator[str]:
    """Replace each folder by the photos under it. One without any stays, to be reported."""
    for path in paths:
        folder = Path(path)
        found = [
            str(file)
            for file in (sorted(folder.rglob("*")) if folder.is_dir() else [])
            if file.suffix.lower() in PHOTO_SUFFIXES
            and not file.is_dir()
            # Hidden files include the "._photo.jpg" that macOS leaves on shared drives.
            and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        ]
        yield from found or [path]


def _json_line(image: str, model: str, answer: Caption) -> str:
    return json.dumps({"image": image, "model": model} | caption_as_json(answer))


def _text_line(image: str, model: str, answer: Caption) -> str:
    confidence = "-" if answer.confidence is None else f"{answer.confidence:.0%}"
    columns = click.format_filename(image), model, confidence, answer.text, answer.verdict
    return "\t".join(map(str, [*columns, answer.message]))
