"""How much of an object word's heatmap falls on the object's quarter of a four-photo collage.

The words are the models' own. `--choose` ranks the heads on collages of train photos; without
it, the shipped heads are measured on collages of test photos.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto
from qacap.metrics.intervals import mean_estimate
from qacap.models.checkpoint import DEFAULT_PAIR
from qacap.models.families.smolvlm.caption_network import SmolVlmNetwork
from qacap.models.families.smolvlm.generation import OBJECT_HEADS, generate
from qacap.models.tokens import split_words
from qacap.models.trained import TrainedCaptioner
from qacap.photos.opening import open_photo
from qacap.tables import figure

OBJECTS = (
    "airplane banana bear bed bench bicycle bird boat broccoli bus cake cat clock cow dog donut "
    "elephant giraffe horse hydrant kite laptop motorcycle pizza sandwich sheep skateboard "
    "surfboard toilet train truck umbrella vase zebra"
)
# Square, wide and tall collages, to show that the map follows the photo's shape.
TILE_SIZES = ((320, 320), (400, 250), (250, 400))
ALL_HEADS = tuple(product(range(32), range(15)))


@dataclass(frozen=True)
class Sighting:
    """One object word, with each head's attention on its own quarter and on the whole photo."""

    model: str
    collage: int
    on_quarter: NDArray[np.float32]
    on_photo: NDArray[np.float32]

    def percent(self, heads: Sequence[int]) -> float:
        return float(100 * self.on_quarter[list(heads)].sum() / self.on_photo[list(heads)].sum())


def objects_in(text: str) -> set[str]:
    words = re.findall("[a-z]+", text.lower())
    return {name for name in OBJECTS.split() if {name, f"{name}s", f"{name}es"} & set(words)}


def make_collages(
    photos: Sequence[CaptionedPhoto], count: int
) -> Iterator[tuple[Image.Image, dict[str, int]]]:
    """Each collage, with the quarter of every object that only one of its photos shows."""
    named = {photo: [objects_in(caption) for caption in photo.captions] for photo in photos}
    mentioned = {photo: set().union(*names) for photo, names in named.items()}
    agreed = {
        photo: {name for name in mentioned[photo] if sum(name in each for each in names) >= 3}
        for photo, names in named.items()
    }
    usable = [photo for photo in photos if agreed[photo]]
    rng = random.Random(0)
    for number in range(count):
        four = rng.sample(usable, 4)
        width, height = size = TILE_SIZES[number % len(TILE_SIZES)]
        collage = Image.new("RGB", (2 * width, 2 * height))
        quarters: dict[str, int] = {}
        for quarter, photo in enumerate(four):
            corner = (quarter % 2 * width, quarter // 2 * height)
            collage.paste(open_photo(photo.path).resize(size), corner)
            elsewhere = set().union(*(mentioned[other] for other in four if other != photo))
            quarters |= dict.fromkeys(agreed[photo] - elsewhere, quarter)
        yield collage, quarters


def find_sightings(
    models: Sequence[str], photos: Sequence[CaptionedPhoto], count: int
) -> Iterator[Sighting]:
    loaded = [TrainedCaptioner(model).network for model in models]
    networks = [network for network in loaded if isinstance(network, SmolVlmNetwork)]
    backbone, adapters = networks[0].backbone, [network.weights for network in networks]
    for number, (collage, quarters) in enumerate(tqdm(make_collages(photos, count), total=count)):
        prompts = [network.prompt(network.encode(collage)) for network in networks]
        answers, _ = generate(backbone, adapters, prompts, heads=ALL_HEADS)
        for model, answer in zip(models, answers, strict=True):
            for text, tokens in split_words(answer, backbone.tokenizer.decode):
                for name in objects_in(text) & quarters.keys():
                    cells = np.sum(np.array([token.attention for token in tokens]), axis=0)
                    by_quarter = cells.reshape(-1, 2, 4, 2, 4).sum(axis=(2, 4)).reshape(-1, 4)
                    yield Sighting(model, number, by_quarter[:, quarters[name]], by_quarter.sum(1))


def report(label: str, sightings: Sequence[Sighting], heads: Sequence[int]) -> None:
    by_collage = defaultdict(list)
    for sighting in sightings:
        by_collage[sighting.collage].append(sighting.percent(heads))
    groups = list(by_collage.values())
    share = figure(mean_estimate(list(map(sum, groups)), list(map(len, groups))), len(groups))
    over = sum(percent >= 70 for group in groups for percent in group)
    click.echo(f"{label}: {share}% on the right quarter; {over} of {len(sightings)} words over 70%")


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(path_type=Path), help="A COCO folder.")
@click.option("--model", "models", multiple=True, default=DEFAULT_PAIR)
@click.option("--collages", default=60)
@click.option("--choose", is_flag=True)
def main(data: Path, models: Sequence[str], collages: int, choose: bool) -> None:
    photos = read_split(data, "train" if choose else "test")
    sightings = list(find_sightings(models, photos, collages))
    if choose:
        shares = np.mean([each.on_quarter / each.on_photo for each in sightings], axis=0)
        ranked = np.argsort(-shares).tolist()
        for count in (2, 4, 8, 16):
            report(str([ALL_HEADS[head] for head in ranked[:count]]), sightings, ranked[:count])
        return
    shipped = [ALL_HEADS.index(head) for head in OBJECT_HEADS]
    for model in models:
        own = [sighting for sighting in sightings if sighting.model == model]
        report(model, own, shipped)
        report(f"{model}, all heads", own, range(len(ALL_HEADS)))


if __name__ == "__main__":
    main()
