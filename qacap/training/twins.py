"""The photos that train a vision encoder, and an endless, seeded supply of damaged twins."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image
from torch import Tensor
from torch.utils.data import Dataset

from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto
from qacap.errors import PhotoError, QacapError
from qacap.models.tiles import as_tile
from qacap.photos.light import brightened
from qacap.photos.noise import Distortion
from qacap.photos.noises.registry import CAMERA
from qacap.photos.opening import is_photo_name, no_longer_than, open_photo

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".json")

# Each of these leaves every patch in its place, so features can be compared patch by patch.
_DAMAGE_WEIGHTS = {
    **{"shake": 3, "out-of-focus": 3, "low-light": 2, "glare": 2, "finger": 1},
    **{"motion-blur": 0.7, "defocus-blur": 0.7, "cutout": 0.3},
}
# Severities, far beyond the test range, at which nothing is left to recognise.
_RUINOUS = {"out-of-focus": 7, "low-light": 3, "glare": 5, "finger": 6}
_MILDEST = -0.6
# The chance of each thing that can happen to an example.
_LEFT_CLEAN, _RUINED, _MILDER, _TWO_KINDS, _REAL_DARKNESS = 0.2, 0.03, 0.25, 0.15, 0.7
_CROPPED, _TURNED, _ENLARGED, _BRIGHTENED = 0.6, 0.2, 0.3, 0.85
_LEAST_SIDE_KEPT = 0.65
_CAPTIONS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class LitPhoto(CaptionedPhoto):
    dark_twin: Path  # a real photo of the same scene, in too little light


def read_encoder_photos(folder: Path, limit: int | None) -> Sequence[CaptionedPhoto]:
    """Read a data set's train split, a folder of photos alone, or `normal/` with its `dark/`."""
    if (folder / "normal").is_dir() and (folder / "dark").is_dir():
        lit = _photos_in(folder / "normal")[:limit]
        if not lit or not all((folder / "dark" / path.name).is_file() for path in lit):
            raise QacapError(f"In {folder}, each photo of normal/ needs one of its name in dark/.")
        return [LitPhoto(path, (), dark_twin=folder / "dark" / path.name) for path in lit]
    has_table = any(path.suffix.lower() in _TABLE_SUFFIXES for path in folder.glob("*"))
    if not has_table and (plain := _photos_in(folder)):
        return [CaptionedPhoto(path, ()) for path in plain[:limit]]
    return read_split(folder, "train", limit)


def _files_of(photo: CaptionedPhoto) -> list[Path]:
    """The photo's file, and then its real twin's if it has one."""
    return [photo.path, photo.dark_twin] if isinstance(photo, LitPhoto) else [photo.path]


def without_unreadable(photos: Sequence[CaptionedPhoto]) -> list[CaptionedPhoto]:
    """Name each photo that cannot be opened, and return the rest."""
    with ThreadPoolExecutor() as pool:
        return list(compress(photos, pool.map(_is_readable, photos)))


def _is_readable(photo: CaptionedPhoto) -> bool:
    for path in _files_of(photo):
        try:
            open_photo(path)
        except PhotoError as error:
            log.warning("%s: %s", path, error)
            return False
    return True


def _photos_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if is_photo_name(path.name))


class TwinExample(NamedTuple):
    target: Tensor  # the tile whose frozen features are wanted
    twin: Tensor  # the tile that the adapted encoder is given
    turns: int  # quarter turns anticlockwise, of both
    captions: tuple[str, ...]


@dataclass(frozen=True)
class Twins(Dataset[TwinExample]):
    """Example `n` depends only on the seed and `n`, so a run can resume anywhere."""

    folders: Sequence[Sequence[CaptionedPhoto]]
    seed: tuple[int, ...]
    tile_size: int
    brightens: bool
    turns_photos: bool

    def __getitem__(self, number: int) -> TwinExample:
        rng = np.random.default_rng([*self.seed, number])
        # By the root of its size, so that a large folder's habits do not drown a small one.
        shares = np.sqrt(list(map(len, self.folders)))
        folder = self.folders[rng.choice(len(shares), p=shares / shares.sum())]
        photo = folder[int(rng.integers(len(folder)))]
        turns = int(rng.integers(1, 4)) if self.turns_photos and rng.random() < _TURNED else 0
        clean, *real = self._framed(photo, turns, rng)
        target = brightened(clean) if self.brightens else clean

        lot = rng.random()
        if lot < _LEFT_CLEAN:
            twin = clean
        elif lot < _LEFT_CLEAN + _RUINED:
            # It is its own target. Otherwise the encoder would learn to dream up a scene.
            kind = str(rng.choice(list(_RUINOUS)))
            twin = target = Distortion(kind, _RUINOUS[kind], *rng.random(2)).apply(clean)
        elif real and rng.random() < _REAL_DARKNESS:
            twin = real[0]
        else:
            twin = _damaged(clean, rng)
        if self.brightens and rng.random() < _BRIGHTENED:
            twin = brightened(twin)
        captions = tuple(map(str, rng.permutation(photo.captions)[:_CAPTIONS]))
        tiles = as_tile(target, self.tile_size), as_tile(twin, self.tile_size)
        return TwinExample(*tiles, turns, captions)

    def _framed(self, photo: CaptionedPhoto, turns: int, rng: Generator) -> list[Image.Image]:
        """The photo and any real twin, cropped, sized and turned alike."""
        views = [_opened(path, self.tile_size) for path in _files_of(photo)]
        kept = rng.uniform(_LEAST_SIDE_KEPT, 1, 2) if rng.random() < _CROPPED else np.ones(2)
        corner = (1 - kept) * rng.random(2)
        sides = kept * views[0].size
        # A small photo is usually damaged at its own size, as it is when it is scored.
        scale = self.tile_size / sides.max()
        scale = scale if rng.random() < _ENLARGED else min(scale, 1)
        width, height = (max(1, round(side * scale)) for side in sides)
        framed = []
        for view in views:
            left, top = corner * view.size
            right, bottom = (corner + kept).clip(max=1) * view.size
            resized = view.resize(
                (width, height), Image.Resampling.LANCZOS, (left, top, right, bottom)
            )
            framed.append(resized.rotate(90 * turns, expand=True))
        return framed


def _damaged(photo: Image.Image, rng: Generator) -> Image.Image:
    weights = np.array(list(_DAMAGE_WEIGHTS.values()))
    count = 1 + (rng.random() < _TWO_KINDS)
    kinds = rng.choice(list(_DAMAGE_WEIGHTS), count, replace=False, p=weights / weights.sum())
    for kind in map(str, kinds):
        is_mild = kind in CAMERA and (count > 1 or rng.random() < _MILDER)
        severity = rng.uniform(_MILDEST, 0.3) if is_mild else rng.random()
        photo = Distortion(kind, severity, *rng.random(2)).apply(photo)
    return photo


@lru_cache(maxsize=128)
def _opened(path: Path, tile_size: int) -> Image.Image:
    return no_longer_than(open_photo(path), round(tile_size / _LEAST_SIDE_KEPT))
