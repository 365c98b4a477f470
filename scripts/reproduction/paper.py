"""Rebuild the tables of the quality-agnostic captioning paper. Run it again to resume."""

import logging
from dataclasses import replace
from pathlib import Path

import click

from qacap.errors import QacapError
from qacap.training.recipe import read_recipe
from scripts.reproduction.runs import Runs
from scripts.reproduction.sizes import FULL, QUICK, STANDARD
from scripts.reproduction.tables import Tables

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.option("--data", required=True, type=_FOLDER, help="The set to train and report on.")
@click.option("--train", multiple=True, type=_FOLDER, help="Train on these, and not on --data.")
@click.option("--pretrain", type=_FOLDER, help="A set to pretrain on, such as COCO.")
@click.option("--real", type=_FOLDER, help="VizWiz, when --data is something else.")
@click.option("--quick", is_flag=True, help="Few photos: a check that everything runs.")
@click.option("--full", is_flag=True, help="All photos, with the paper's network and schedule.")
@click.option(
    "--recipe",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Another baseline recipe, from which every system's is derived.",
)
@click.option("--only", multiple=True, type=click.Choice(Tables.NAMES), help="Just these tables.")
@click.option(
    "--pair-photos", type=click.IntRange(1), metavar="N", help="Score the pairs on N photos."
)
@click.option("--jobs", type=click.IntRange(1), default=1, help="Runs to train side by side.")
@click.option("--output", type=click.Path(file_okay=False, path_type=Path))
def main(
    data: Path,
    train: tuple[Path, ...],
    pretrain: Path | None,
    real: Path | None,
    quick: bool,
    full: bool,
    recipe: Path | None,
    only: tuple[str, ...],
    pair_photos: int | None,
    jobs: int,
    output: Path | None,
) -> None:
    if quick and full:
        raise click.UsageError("Choose --quick or --full, not both.")
    logging.getLogger("qacap").addHandler(logging.StreamHandler())
    size = QUICK if quick else FULL if full else STANDARD
    size = replace(size, pair_photos=pair_photos or size.pair_photos)
    output = output or Path("runs", f"paper-{size.name}")
    try:
        changes = {"data": list(train or [data]), **({} if recipe else size.recipe_changes)}
        given = read_recipe(recipe or size.recipe).model_copy(update=changes)
        runs, camera_runs = (
            Runs(given.model_copy(update={"noise": noise}), output / folder, jobs)
            for noise, folder in (("random", "models"), ("camera", "camera-models"))
        )
        tables = Tables(runs, camera_runs, size, data, pretrain, real, output)
        for name in only or Tables.USUAL:
            tables.build(name)
    except (QacapError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"See the tables with: qacap serve --results {output}", err=True)
    if missing := runs.unreadable or camera_runs.unreadable or tables.unreadable:
        raise click.ClickException(f"At least {missing} photo(s) were unreadable, and left out.")


if __name__ == "__main__":
    main()
