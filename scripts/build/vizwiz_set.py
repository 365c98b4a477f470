"""Gather VizWiz's training photos, with people's captions and model-labelled ones, into sets.

`vizwiz` has every usable caption, and `vizwiz-typical` only each photo's most typical one.
`vizwiz-upright` is for training a vision encoder, which learns from it which way up things go.
"""

import csv
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import click
from tqdm import tqdm

from qacap.data import read_split
from qacap.evaluation.rightness import closeness
from qacap.models.tokens import as_sentence
from qacap.photos.opening import open_photo
from qacap.tables import csv_text

CAPTIONS = Path(__file__).parents[2] / "annotations" / "vizwiz-captions.csv"
_WORD = re.compile(r"\w+")
# A word is ordinary if this many photos have it in lower case, in a caption that has capitals.
_ORDINARY_FROM = 2
# A caption that is further than this from the photo's others is spam, or misses the point.
_CLOSE_FROM = 0.45
_MOST_BY_PEOPLE = 2


def ordinary_words(captions: Collection[Sequence[str]]) -> set[str]:
    counts = Counter(
        word
        for texts in captions
        for word in {w for text in texts if not text.islower() for w in _WORD.findall(text)}
        if word.islower()
    )
    return {word for word, count in counts.items() if count >= _ORDINARY_FROM}


def usable(by_people: Sequence[str], labelled: Sequence[str], ordinary: set[str]) -> list[str]:
    """People's most typical captions, of those that name only what a model can read.

    People saw the photo at full size. A model that is taught the small print that they copied
    learns to make such print up. Names also get their capitals back, which mark them as claims.
    """
    spelling = {word: word for word in ordinary} | {
        word.lower(): word for text in labelled for word in _WORD.findall(text)[1:]
    }
    ranked = []
    for at, text in enumerate(by_people):
        if all(word.lower() in spelling for word in _WORD.findall(text)):
            others = [*labelled, *by_people[:at], *by_people[at + 1 :]]
            cased = as_sentence(_WORD.sub(lambda word: spelling[word[0].lower()], text))
            ranked.append((closeness(text, others), cased))
    return [text for close, text in sorted(ranked)[-_MOST_BY_PEOPLE:] if close >= _CLOSE_FROM]


def write_set(
    folder: Path, captions: Mapping[Path, Sequence[str]], turns: Mapping[Path, int]
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("image", "caption", "split")]
    for path, texts in captions.items():
        if turns.get(path):
            upright = open_photo(path).rotate(90 * turns[path], expand=True)
            upright.save(folder / path.name, quality=95)
        else:
            shutil.copyfile(path, folder / path.name)
        rows += [(path.name, text, "train") for text in texts]
    (folder / "captions.csv").write_bytes(csv_text(rows, guard="").encode())


@click.command(help=__doc__)
@click.option("--data", required=True, type=Path, help="The folder that holds train/.")
@click.option("--output", required=True, type=Path)
def main(data: Path, output: Path) -> None:
    labelled: dict[Path, list[str]] = defaultdict(list)
    turns = {}
    with CAPTIONS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            path = data / "train" / row["image"]
            labelled[path].append(row["caption"])
            turns[path] = int(row["turn"])
    by_people = {photo.path: photo.captions for photo in read_split(data, "train")}
    ordinary = ordinary_words([[*own, *by_people.get(path, ())] for path, own in labelled.items()])
    captions = {
        path: [*own, *usable(by_people.get(path, ()), own, ordinary)]
        for path, own in tqdm(labelled.items(), "Captions")
    }
    write_set(output / "vizwiz", captions, {})
    write_set(output / "vizwiz-typical", {path: own[:1] for path, own in labelled.items()}, {})
    write_set(output / "vizwiz-upright", captions, turns)


if __name__ == "__main__":
    main()
