"""Calibrate the pair's answers on the training questions too, since dev's are few and easy.

An adapter has learnt its training questions by heart. So each half of them is answered by an
adapter that had the same training on the other half. The run can be resumed.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from qacap.data import read_answered_questions
from qacap.data.questions import question_file
from qacap.engine import System
from qacap.evaluation.calibrate import calibrate
from qacap.evaluation.calibration_examples import Example, Examples
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.loading import for_questions
from qacap.safety.calibration import calibration_file
from qacap.training.recipe import read_recipe
from qacap.training.run import train

_RECIPES = Path(__file__).parents[1] / "recipes"


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="vizwiz-800.")
@click.option("--output", required=True, type=Path, help="A folder for the halves' adapters.")
def main(data: Path, output: Path) -> None:
    trained = [train_without(half, data, output) for half in (0, 1)]
    for model in DEFAULT_PAIR:
        unseen = [each for pair in trained for each in unseen_answers(pair[model], data)]
        shipped = for_questions(model)
        calibration_file(shipped).unlink(missing_ok=True)  # or it would only be updated
        refit, _ = calibrate(shipped, [data], None, unseen)
        assert refit
        refit.calibration.write(calibration_file(shipped))


def train_without(half: int, data: Path, output: Path) -> dict[str, Path]:
    """Each model's checkpoint, trained by its recipe on the other half of the questions."""
    folder, listed = output / f"without-half-{half}", question_file(data, "train")
    assert listed
    (folder / "questions").mkdir(parents=True, exist_ok=True)
    others = json.loads(listed.read_bytes())[1 - half :: 2]
    (folder / "questions" / listed.name).write_text(json.dumps(others))
    if not (folder / "train").exists():
        (folder / "train").symlink_to((data / "train").resolve())
    changes: dict[str, dict[str, object]] = {
        "baseline": {"data": [folder]},
        "dualnet": {"start_from": str(folder / "baseline")},
    }
    for model in DEFAULT_PAIR:
        recipe = read_recipe(_RECIPES / f"questions-{model}.toml")
        train(recipe.model_copy(update=changes[model]), folder / model)
    return {model: folder / model for model in DEFAULT_PAIR}


def unseen_answers(checkpoint: Path, data: Path) -> Iterator[Example]:
    seen = {each.path.name for each in read_answered_questions(checkpoint.parent, "train")}
    unseen = [each for each in read_answered_questions(data, "train") if each.path.name not in seen]
    return Examples(System(for_questions(checkpoint)), None).from_questions(unseen, ())


if __name__ == "__main__":
    main()
