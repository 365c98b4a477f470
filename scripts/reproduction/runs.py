"""The reproduction's training runs: one baseline recipe, varied only in the method."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from qacap.data import read_split
from qacap.models.families.registry import find_family
from qacap.models.features import FeatureCache
from qacap.models.runtime.precision import Runtime
from qacap.training.loop import training_noises
from qacap.training.recipe import Recipe
from qacap.training.run import train


@dataclass(frozen=True)
class Method:
    """`loss` is original, augmented, or the name of a consistency loss."""

    loss: str
    weight: float | None = None
    seed: int = 0
    other_data: Path | None = None
    start: "Method | None" = None

    @property
    def folder_name(self) -> str:
        stage = "pretrained-" if self.other_data else "finetuned-" if self.start else ""
        weight = "" if self.weight is None else f"-{self.weight:g}"
        return f"{stage}{self.loss}{weight}-seed-{self.seed}"


class Runs:
    def __init__(self, baseline: Recipe, folder: Path, jobs: int) -> None:
        self._baseline, self._folder, self._jobs = baseline, folder, jobs
        self._finished: set[Method] = set()
        self.unreadable = 0

    def checkpoint(self, method: Method) -> str:
        return str(self._folder / method.folder_name)

    def finish(self, methods: Sequence[Method]) -> None:
        left = [method for method in dict.fromkeys(methods) if method not in self._finished]
        if starts := [method.start for method in left if method.start]:
            self.finish(starts)
            left = [method for method in left if method not in self._finished]
        recipes = list(map(self._recipe, left))
        outputs = [Path(self.checkpoint(method)) for method in left]
        if self._jobs == 1 or len(left) < 2:
            counts = list(map(train, recipes, outputs))
        else:
            _cache_features(recipes)
            threads = max(1, torch.get_num_threads() // self._jobs)
            context = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(
                self._jobs, context, torch.set_num_threads, (threads,)
            ) as pool:
                counts = list(pool.map(train, recipes, outputs))
        self.unreadable = max([self.unreadable, *counts])
        self._finished.update(left)

    def _recipe(self, method: Method) -> Recipe:
        baseline = self._baseline
        changes = {
            "augment": method.loss != "original",
            "consistency": "none" if method.weight is None else method.loss,
            "consistency_weight": 1 if method.weight is None else method.weight,
            "seed": method.seed,
            "data": [method.other_data] if method.other_data else baseline.data,
            "start_from": self.checkpoint(method.start) if method.start else baseline.start_from,
        }
        return Recipe.parse(baseline.model_dump() | changes, "recipe")


def _cache_features(recipes: Sequence[Recipe]) -> None:
    """Beforehand, or runs side by side would each compute the same ones."""
    first = recipes[0]
    features = FeatureCache(find_family(first.family)(first.network, Runtime.best(training=True)))
    for folder, noises in {(r.data[0], tuple(training_noises(r))) for r in recipes}:
        photos = read_split(folder, "train", first.max_photos)
        features.fill([photo.path for photo in photos], [None, *noises])
