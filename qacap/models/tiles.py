"""Photos as the squares of bytes that vision encoders take."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from PIL import Image
from PIL.Image import Resampling
from torch import Tensor


def as_tile(photo: Image.Image, size: int, resampling: Resampling = Resampling.LANCZOS) -> Tensor:
    """(size, size, 3). Squashed, as the models' own processors do, so a grid covers the photo."""
    return torch.from_numpy(np.array(photo.resize((size, size), resampling, reducing_gap=3)))


def as_tiles(
    photos: Sequence[Image.Image], size: int, resampling: Resampling = Resampling.LANCZOS
) -> Tensor:
    """(photos, size, size, 3). Resizing takes longer than a GPU's pass, so threads share it."""
    with ThreadPoolExecutor() as pool:
        return torch.stack(list(pool.map(lambda each: as_tile(each, size, resampling), photos)))
