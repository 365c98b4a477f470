"""`qacap train`."""

from collections.abc import Sequence
from pathlib import Path

import click

from qacap.training.recipe import read_recipe


@click.command()
@click.argument("recipe_file", metavar="RECIPE.toml", type=click.Path(path_type=Path))
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A COCO, Flickr8k or VizWiz folder, in place of the recipe's. Repeat it for several.",
)
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The checkpoint folder to write.  [default: runs/RECIPE]",
)
def train(recipe_file: Path, data: Sequence[Path], output: Path | None) -> None:
    """Train a captioner. Run it again to resume after an interruption."""
    recipe = read_recipe(recipe_file)
    if data:
        recipe = recipe.model_copy(update={"data": list(data)})
    output = output or Path("runs", recipe_file.stem)

    from qacap.training import run

    unreadable = run.train(recipe, output)
    click.echo(output)
    if unreadable:
        raise click.ClickException(
            f"Trained without {unreadable} unreadable photo(s), named above."
        )
