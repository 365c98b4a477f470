"""Asking for a noise, and drawing it for one photo. The kinds themselves are in `noises/`."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from qacap.errors import SettingError
from qacap.photos.noises.kind import Draw, NoiseKind
from qacap.photos.noises.own import PREFIX, OwnNoise
from qacap.photos.noises.registry import MIXES, NOISE_KINDS
from qacap.photos.opening import PhotoSource, open_photo, photo_hash

KINDS = (*NOISE_KINDS, *MIXES)
# Raise this when a file and noise give other pixels than before: cached features depend on it.
VIEWS_VERSION = 2
MAX_SEED = 2**32 - 1

# Only `load_noise` adds to these, so a name in a stored file or from a visitor runs nothing.
_loaded: dict[str, OwnNoise] = {}


class Change(Protocol):
    """Something done to a photo, whose `repr` says all that decides the result."""

    @property
    def kind(self) -> str: ...

    def apply(self, photo: Image.Image) -> Image.Image: ...


@dataclass(frozen=True)
class Noise:
    """What was asked for. A mix's kind and a missing severity are settled for each photo."""

    kind: str
    severity: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kind not in KINDS and not is_own_noise(self.kind):
            raise SettingError(f"Unknown noise {self.kind!r}. Choose from: {', '.join(KINDS)}.")
        if self.severity is not None and not (
            isinstance(self.severity, Real) and 0 <= self.severity <= 1
        ):
            raise SettingError(f"Severity must be a number from 0 to 1, not {self.severity!r}.")
        if not (isinstance(self.seed, Integral) and 0 <= self.seed <= MAX_SEED):
            raise SettingError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
        if self.severity is not None and self.kind in _loaded:
            _loaded[self.kind].check_severity()

    def __repr__(self) -> str:
        values = f"kind={self.kind!r}, severity={self.severity!r}, seed={self.seed!r}"
        own = _loaded.get(self.kind)
        return f"Noise({values}{f', code={own.fingerprint}' if own else ''})"

    @property
    def is_own(self) -> bool:
        return is_own_noise(self.kind)

    def draw(self, photo: Image.Image) -> "Distortion":
        return self.draw_for(photo_hash(photo))

    def apply(self, photo: Image.Image) -> Image.Image:
        return self.draw(photo).apply(photo)

    def draw_for(self, pixels_hash: str) -> "Distortion":
        """Make every random choice, from the seed and the hash of the opened photo."""
        rng = np.random.default_rng([self.seed, int(pixels_hash, 16)])
        # As much is drawn every time, so that naming a kind or severity changes nothing else.
        mix = MIXES.get(self.kind, {self.kind: 1})
        shares = np.array(list(mix.values()))
        kind = str(rng.choice(list(mix), p=shares / shares.sum()))
        quantile, across, down = rng.random(3).tolist()
        usual = NOISE_KINDS[kind].usual_severity(quantile) if kind in NOISE_KINDS else quantile
        return Distortion(
            kind, usual if self.severity is None else float(self.severity), across, down
        )


@dataclass(frozen=True)
class Distortion:
    """One noise with nothing left to chance. `across` and `down` place or turn it."""

    kind: str
    severity: float
    across: float
    down: float

    def apply(self, photo: Image.Image) -> Image.Image:
        """Return a distorted copy. Of qacap's own kinds, only a quarter turn changes its size."""
        return _find(self.kind).apply(photo, self.draw)

    def describe(self) -> str:
        """Say what the noise does to the photo, for someone who cannot see it."""
        return _find(self.kind).describe(self.draw)

    @property
    def draw(self) -> Draw:
        return Draw(_find(self.kind).amount(self.severity), self.across, self.down)


def add_noise(
    image: PhotoSource, kind: str | Callable[..., Any], severity: float | None = None, seed: int = 0
) -> Image.Image:
    """Return the photo with one kind of noise. The same arguments give the same pixels.

    `kind` is a name, `py:FILE.py:NAME`, an imgaug augmenter, or a function of a Pillow image.
    `severity` runs from 0 to 1 over the kind's range; left out, it is drawn from that range.
    """
    if isinstance(kind, str):
        return open_view(image, Noise(load_noise(kind), severity, seed))
    own, photo = OwnNoise("The noise", kind), open_photo(image)
    if severity is not None:
        own.check_severity()
    drawn = Noise(PREFIX, severity, seed).draw(photo)
    return own.apply(photo, Draw(drawn.severity, drawn.across, drawn.down))


def load_noise(kind: str | Callable[..., Any], folder: Path = Path()) -> str:
    """Make a researcher's own noise usable, and return its kind. Any other name is left as it is.

    This runs their code, so call it only with what the operator has typed or passed.
    """
    if not isinstance(kind, str):
        name = f"{PREFIX}{getattr(kind, '__name__', type(kind).__name__)}"
        name += f"-{len(_loaded) + 1}" if name in _loaded else ""
        _loaded[name] = OwnNoise(name, kind)
        return name
    if is_own_noise(kind):
        _loaded[kind] = OwnNoise.load(kind, folder)
    return kind


def is_own_noise(kind: object) -> bool:
    """Whether it names a researcher's own noise, which may not have been loaded."""
    return isinstance(kind, str) and kind.startswith(PREFIX)


def open_view(image: PhotoSource, noise: Change | None) -> Image.Image:
    """Open a photo, and add the noise if there is one."""
    photo = open_photo(image)
    return noise.apply(photo) if noise else photo


def _find(kind: str) -> NoiseKind:
    if found := NOISE_KINDS.get(kind) or _loaded.get(kind):
        return found
    raise SettingError(
        f"The noise {kind} is code, which qacap runs only when a command or a recipe names it."
    )
