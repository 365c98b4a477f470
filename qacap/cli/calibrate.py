"""`qacap calibrate`."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from qacap.cli import options
from qacap.errors import QacapError, SettingError
from qacap.metrics.risk import auroc, brier_skill
from qacap.models.checkpoint import (
    CONFIG_FILE,
    UNTUNED,
    Checkpoint,
    find_checkpoint,
    shipped_models,
)
from qacap.models.loading import for_questions, is_own, parse_live_model
from qacap.models.naming import parse_model
from qacap.safety.calibration import calibration_file
from qacap.tables import share

if TYPE_CHECKING:
    from qacap.evaluation.calibrate import Refit

_ENOUGH_CAPTIONS = 200


@click.command()
@click.argument("model")
@click.option(
    "--data",
    "folders",
    multiple=True,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A data set, whose dev split is used, or a study's export. Repeat it for several.",
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="At most N photos of each set.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="Calibrate a copy in this folder.  [default for a shipped model: runs/MODEL-calibrated]",
)
@options.task
@options.prompt
def calibrate(
    model: str,
    folders: Sequence[Path],
    limit: int | None,
    output: Path | None,
    task: str,
    prompt: str | None,
) -> None:
    """Make a model's confidence the chance that it is right, and store that with the model."""
    named = parse_live_model(model, prompt)
    model = str(named.source)
    side, noun = (for_questions, "answers") if task == "questions" else (parse_model, "captions")
    if prompt and task == "questions":
        raise SettingError("A prompt is for captions. Leave it out with --task questions.")
    copy = _place_for_copy(model, output)

    from qacap.evaluation.calibrate import calibrate as fit

    # A copy from an earlier run may have been calibrated since, and is what gets updated.
    is_copied = bool(copy and (copy / CONFIG_FILE).exists())
    fitted = replace(named, source=copy) if copy and is_copied else named
    refit, unreadable = fit(side(fitted), folders, limit)
    if refit:
        click.echo(_figures(refit, noun), err=True)
        if refit.is_worse:
            raise QacapError(f"The present calibration does better on these {noun}, so it stays.")
    if copy and not is_copied:
        source = find_checkpoint(model)
        shutil.copytree(source, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
    file = calibration_file(side(copy or named))
    if refit is None:
        click.echo(f"The calibration rests on these {noun} already, so it stays.", err=True)
    elif kept := refit.calibration.write(file):
        click.echo(f"The earlier calibration is kept as {kept}.", err=True)
    click.echo(file if is_own(model) else copy or model)
    if unreadable:
        raise QacapError(f"Calibrated without {unreadable} unreadable photo(s), named above.")


def _figures(refit: "Refit", noun: str) -> str:
    from qacap.evaluation.calibrate import brier_score

    size, in_all = len(refit.after), len(refit.calibration.held_out)
    lines = [f"{sum(right for _, right in refit.after)} of {size} {noun} are right."]
    for title, outcomes in (("Before", refit.before), ("After, held out", refit.after)):
        if outcomes:
            lines.append(
                f"{title}: Brier score {brier_score(outcomes):.3f}, Brier skill "
                f"{share(brier_skill(outcomes), size)}, AUROC {share(auroc(outcomes), size)}."
            )
    if refit.is_update:
        lines.append(f"The update weighs them against the {in_all - size} {noun} before them.")
    elif in_all < _ENOUGH_CAPTIONS:
        lines.append(f"With under {_ENOUGH_CAPTIONS} {noun}, the calibration is rough.")
    return "\n".join(lines)


def _place_for_copy(model: str, output: Path | None) -> Path | None:
    """None if the model itself is to be calibrated."""
    if model == UNTUNED:
        raise SettingError(f"{UNTUNED} has no checkpoint in which to store a calibration.")
    if is_own(model):
        if output:
            raise SettingError(f"{model} has no checkpoint to copy. Leave out --output.")
        return None
    source = find_checkpoint(model)
    copy = output or (Path("runs", f"{model}-calibrated") if model in shipped_models() else None)
    if copy and (copy / CONFIG_FILE).exists():
        if Checkpoint.read(copy) != Checkpoint.read(source):
            raise QacapError(f"{copy} holds another checkpoint. Choose another --output.")
    elif copy and copy.exists() and any(copy.iterdir()):
        raise QacapError(f"{copy} has other files in it. Choose an empty --output.")
    return copy
