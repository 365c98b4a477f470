"""A researcher's own noise: an imgaug augmenter, or a function from a photo to a photo."""

import hashlib
import inspect
import random
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from qacap.errors import QacapError, SettingError
from qacap.files import import_named
from qacap.photos.noises.kind import Draw, NoiseKind
from qacap.photos.opening import open_photo

PREFIX = "py:"
_IMGAUG_ADVICE = " Install qacap's imgaug extra, and the system's libGL."
_GLOBAL_GENERATORS = threading.Lock()


class OwnNoise(NoiseKind):
    """Its amount is the severity itself. `fingerprint` changes with the file that it is in."""

    mild, harsh = 0, 1

    def __init__(self, name: str, given: Any, source: bytes = b"") -> None:
        self.name, self._own = name, given() if isinstance(given, type) else given
        if not callable(self._own):
            raise SettingError(f"{name} is neither a function nor an imgaug augmenter.")
        self._parameters = set() if _is_augmenter(self._own) else _parameters_of(self._own)
        # Nothing tells when an object in memory has changed, so it is never taken for another.
        stated = str(getattr(self._own, "fingerprint", "")).encode()
        self.fingerprint = hashlib.sha256(stated or source or uuid.uuid4().bytes).hexdigest()

    @classmethod
    def load(cls, name: str, folder: Path) -> "OwnNoise":
        """Run the file of `py:FILE.py:NAME`, whose path starts from `folder`."""
        try:
            return cls(name, *import_named(name.removeprefix(PREFIX), folder))
        except SettingError:
            raise
        except Exception as error:
            lacks_imgaug = isinstance(error, ImportError) and error.name in ("imgaug", "cv2")
            cause = f"{type(error).__name__}: {error}.{_IMGAUG_ADVICE * lacks_imgaug}"
            raise SettingError(f"Cannot load {name}: {cause}") from error

    def check_severity(self) -> None:
        """Refuse a severity that would change nothing."""
        if "severity" not in self._parameters:
            raise SettingError(
                f"{self.name} takes no severity. Leave it out, or give a function that has a "
                "parameter named severity."
            )

    def spoil(self, photo: Image.Image, draw: Draw) -> Image.Image:
        seed = int(draw.generator().integers(2**31 - 1))
        try:
            with _seeded(seed):
                spoiled = self._run(photo, draw.amount, seed)
        except Exception as error:
            raise QacapError(f"{self.name} failed: {type(error).__name__}: {error}") from error
        if isinstance(spoiled, np.ndarray) and spoiled.dtype == np.uint8:
            with suppress(TypeError, ValueError):  # a shape that no photo has
                spoiled = Image.fromarray(spoiled)
        if not isinstance(spoiled, Image.Image):
            raise QacapError(
                f"{self.name} must give a Pillow image, or a uint8 array of height by width by 3."
            )
        return open_photo(spoiled)

    def describe(self, draw: Draw) -> str:
        return f"Changed by {self.name}."

    def _run(self, photo: Image.Image, severity: float, seed: int) -> Any:
        if _is_augmenter(self._own):
            augmenter = self._own.deepcopy()
            augmenter.seed_(seed)
            return augmenter.augment_image(np.array(photo))
        offered = {"severity": severity, "seed": seed}
        return self._own(
            photo.copy(), **{k: v for k, v in offered.items() if k in self._parameters}
        )


def _is_augmenter(given: object) -> bool:
    return hasattr(given, "augment_image") and hasattr(given, "seed_")


def _parameters_of(function: Any) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except ValueError:  # one that is written in C
        return set()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed each global generator that a function may draw from, and put it back afterwards."""
    with _GLOBAL_GENERATORS, ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if imgaug := sys.modules.get("imgaug"):
            generator = imgaug.random.get_global_rng()
            stack.callback(generator.set_state_, generator.state)
            # Samples that were drawn ahead would carry over from one photo to the next. Every
            # augmenter switches that on again, so its switch is taken away meanwhile.
            sampling = imgaug.parameters
            stack.enter_context(sampling.no_prefetching())
            stack.callback(setattr, sampling, "toggled_prefetching", sampling.toggled_prefetching)
            sampling.toggled_prefetching = nullcontext
            imgaug.seed(seed)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
        yield
