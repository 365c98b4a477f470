"""Views whose flaws are known, for training the flaw detector and for testing it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from qacap.data import read_split
from qacap.data.photo import Split
from qacap.data.vizwiz import read_voted_photos
from qacap.photos.staged_flaws import Damage, every_damage


@dataclass(frozen=True)
class FlawedView:
    path: Path
    damage: Damage | None
    flaws: frozenset[str]


def synthetic_views(folders: Sequence[Path], split: Split, limit: int) -> Iterator[FlawedView]:
    """Each photo as it is, and with one flaw. Seed 0 is kept for testing."""
    damages = every_damage(seed=int(split == "train"))
    for folder in folders:
        for photo, damage in zip(read_split(folder, split, limit), cycle(damages)):
            yield FlawedView(photo.path, None, frozenset())
            yield FlawedView(photo.path, damage, damage.flaws)


def real_views(vizwiz: Path, split: Split) -> list[FlawedView]:
    return [FlawedView(path, None, each) for path, each in read_voted_photos(vizwiz, split).items()]
