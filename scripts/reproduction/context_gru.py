"""Train context-gru, and rebuild the comparisons of Yan's paper. Run it again to resume."""

from pathlib import Path
from typing import Any

import click

from qacap.data import read_split
from qacap.models.checkpoint import Checkpoint
from qacap.training.recipe import read_recipe
from qacap.training.run import train
from scripts.measure.alt_text import table, write

_RECIPES = Path(__file__).parents[1] / "recipes"
_TRAINED: dict[str, dict[str, Any]] = {
    "image-only": {"context_words": 0},
    "dropout-0": {"encoder_dropout": 0.0},
    "dropout-25": {},
    "dropout-50": {"encoder_dropout": 0.5},
}
_PAPERS = "dropout-25"
_DECODED: dict[str, dict[str, Any]] = {
    "greedy": {"beam": 1, "brevity": 0},
    "beam-3": {"brevity": 0},
    **{f"beam-3-gamma-{gamma}": {"brevity": gamma} for gamma in (5, 10, 20)},
}


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="Concadia's folder.")
@click.option("--pretrain", required=True, type=Path, help="A caption set, such as Flickr8k.")
@click.option("--output", type=Path, default="runs/context-gru-paper", show_default=True)
def main(data: Path, pretrain: Path, output: Path) -> None:
    first, recipe = (read_recipe(_RECIPES / f"context-gru{end}.toml") for end in ("-pretrain", ""))
    train(first.model_copy(update={"data": [pretrain]}), start := output / "pretrained-only")
    for name, changes in _TRAINED.items():
        update = {"data": [data], "start_from": str(start), "network": recipe.network | changes}
        train(recipe.model_copy(update=update), output / name)
    papers = Checkpoint.read(output / _PAPERS)
    for name, changes in _DECODED.items():
        config = papers.config.model_copy(update={"network": papers.config.network | changes})
        Checkpoint(config, papers.weights).write(output / name, f"{_PAPERS}, decoded as {name}.\n")

    for split in ("dev", "test"):
        photos = read_split(data, split)
        contexts = [photo.context for photo in photos]
        for title, names in {"Models": [*_TRAINED, start.name], "Decoding": [*_DECODED]}.items():
            systems = {name: write(str(output / name), photos, contexts) for name in names}
            click.echo(table(f"{title}, on {split}", photos, systems) + "\n")


if __name__ == "__main__":
    main()
