"""The paper's five systems under one noise, with each loss's lambda chosen on dev."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean

from qacap.evaluation.evaluate import Evaluation
from qacap.evaluation.results import ALL_PHOTOS, Results
from scripts.reproduction.runs import Method, Runs

ORIGINAL, AUGMENTED = Method("original"), Method("augmented")


@dataclass(frozen=True)
class Ablation:
    runs: Runs
    dev: Evaluation
    lambdas: Mapping[str, tuple[float, ...]]
    _dev_ciders: dict[Method, float] = field(default_factory=dict, init=False)

    @cached_property
    def on_dev(self) -> Results:
        tried = [method for loss in self.lambdas for method in self._candidates(loss)]
        methods = {"Original": [ORIGINAL], "Augmented": [AUGMENTED]}
        return self.score(self.dev, methods | {_with_lambda(each): [each] for each in tried})

    @cached_property
    def chosen(self) -> dict[str, Method]:
        return {loss: self.choose(loss) for loss in self.lambdas}

    def choose(self, loss: str) -> Method:
        """The lambda with the best mean of clean and noisy CIDEr. It trains no other loss."""
        return max(self._candidates(loss), key=self._dev_cider)

    @property
    def best(self) -> Method:
        """The dual network that does best on dev."""
        return max(self.chosen.values(), key=self._dev_cider)

    @property
    def methods(self) -> dict[str, Method]:
        methods = [ORIGINAL, AUGMENTED, *self.chosen.values()]
        return {method.loss.capitalize(): method for method in methods}

    @property
    def chosen_lambdas(self) -> str:
        return ", ".join(f"{loss} {method.weight:g}" for loss, method in self.chosen.items())

    def score(self, evaluation: Evaluation, systems: Mapping[str, Sequence[Method]]) -> Results:
        """Train whatever has not been trained, and score it."""
        runs = self.runs
        runs.finish([method for methods in systems.values() for method in methods])
        return evaluation.run({name: list(map(runs.checkpoint, m)) for name, m in systems.items()})

    def _dev_cider(self, method: Method) -> float:
        if method not in self._dev_ciders:
            slices = self.score(self.dev, {method.loss: [method]}).slices
            self._dev_ciders[method] = mean(
                each.scores[method.loss]["cider"].value
                for each in slices
                if each.group == ALL_PHOTOS
            )
        return self._dev_ciders[method]

    def _candidates(self, loss: str) -> list[Method]:
        return [Method(loss, weight) for weight in self.lambdas[loss]]


def _with_lambda(method: Method) -> str:
    return f"{method.loss.capitalize()}, lambda {method.weight:g}"
