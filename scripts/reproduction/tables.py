"""Each table of the reproduction: which systems, on which photos."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import mean

import click

from qacap.data import has_split, read_split
from qacap.evaluation.evaluate import Evaluation
from qacap.evaluation.results import ALL_PHOTOS, PaperTable, Results
from qacap.evaluation.tables import cider_table
from qacap.models.checkpoint import DEFAULT_PAIR, UNTUNED
from qacap.photos.noise import KINDS, Noise
from scripts.reproduction.runs import Method, Runs
from scripts.reproduction.sizes import Size

_CLEAN_AND_NOISY = (None, Noise("random", seed=0))
_SEEDS = range(3)
_ORIGINAL, _AUGMENTED = Method("original"), Method("augmented")
_NARROW_PAIR = ("aoanet", "aoanet-dualnet")


class Tables:
    NAMES = (
        *("headline", "curves", "ablation", "lambda", "systems", "real"),
        *("pair", "pair-real", "shipped"),
    )

    def __init__(
        self,
        runs: Runs,
        size: Size,
        data: Path,
        pretrain: Path | None,
        real: Path | None,
        output: Path,
    ) -> None:
        self._runs, self._size, self._pretrain, self._output = runs, size, pretrain, output
        self.unreadable = 0
        dev = read_split(data, "dev")
        self._dev = Evaluation(
            data,
            "dev",
            _CLEAN_AND_NOISY,
            size.dev_photos,
            log_folder=output / "captions",
            confidences=False,
        )
        self._test = replace(self._dev, split="test", limit=size.test_photos)
        if not has_split(data, "test"):
            # VizWiz keeps its test captions back, so some of val chooses and the rest reports.
            chosen_on = min(size.dev_photos, len(dev) // 2)
            self._dev = replace(self._dev, limit=chosen_on)
            self._test = replace(self._test, split="dev", skip=chosen_on)
        self._real = None
        if real and real.resolve() != data.resolve():
            self._real = replace(self._test, data=real, split="dev", skip=0, noises=[None])
        elif any(photo.difficulty for photo in dev):
            self._real = replace(self._test, noises=[None])

    def build(self, name: str) -> None:
        results = getattr(self, f"_{name.replace('-', '_')}_table")()
        if results is None:
            click.echo(f"No {name} table: give VizWiz's folder as --real.", err=True)
            return
        results.write(self._output / f"{self.NAMES.index(name) + 1}-{name}.json")
        self.unreadable = max(self.unreadable, len(results.unreadable))
        click.echo(f"\n{results.title}\n{cider_table(results).as_text()}")

    def _headline_table(self) -> Results:
        noises = [*_CLEAN_AND_NOISY, Noise("jpeg")]
        return _titled(
            self._score(replace(self._test, noises=noises), self._pair),
            "AoANet and its DualNet",
            "Each is the mean of three training seeds, and intervals resample photos and seeds. "
            "“Random” is the paper’s mix of noises. No model was trained on JPEG damage.",
        )

    def _curves_table(self) -> Results:
        noises = [
            Noise(kind, severity)
            for kind in KINDS
            if kind != "random"
            for severity in ((1,) if kind == "flip" else self._size.severities)
        ]
        curves = replace(self._test, noises=[None, *noises], limit=self._size.curve_photos)
        return _titled(
            self._score(curves, self._pair),
            "Each noise, from mild to harsh",
            "The same three seeds. Severity 1 is the harsh end of the paper’s range.",
        )

    def _ablation_table(self) -> Results:
        methods = [_ORIGINAL, _AUGMENTED, *self._chosen.values()]
        return _titled(
            self._score(self._test, {method.loss.capitalize(): [method] for method in methods}),
            "Which loss helps?",
            "One seed each. “Original” trains on the photos as they are, and “Augmented” adds "
            "a noisy twin of each. The rest add a consistency loss, with lambda chosen on dev: "
            + ", ".join(f"{loss} {method.weight:g}" for loss, method in self._chosen.items())
            + ".",
            "ablation",
        )

    def _lambda_table(self) -> Results:
        return _titled(
            self._on_dev,
            "Choosing lambda",
            "Each loss keeps the lambda with the best mean of clean and noisy CIDEr on dev.",
        )

    def _systems_table(self) -> Results:
        methods = self._papers_three
        note = "One seed each. Give --pretrain to add the pretrained and fine-tuned systems."
        if self._pretrain:
            start = Method("original", other_data=self._pretrain)
            methods |= {
                f"{name}, fine-tuned": [replace(method, start=start)]
                for name, (method,) in methods.items()
            } | {"Pretrained only": [start]}
            note = f"One seed each. Pretraining is on {self._pretrain.resolve().name}, clean."
        return _titled(self._score(self._test, methods), "Does pretraining help?", note, "systems")

    def _real_table(self) -> Results | None:
        if self._real is None:
            return None
        return _titled(
            self._score(replace(self._real, confidences=True), self._papers_three),
            "AoANet on blind people’s photos",
            "By difficulty and by the flaws that people voted for. One seed each.",
            "difficulty",
        )

    def _pair_table(self) -> Results:
        return _titled(
            self._score_default_pair(self._test),
            "The default pair and its untuned base model",
            "SmolVLM, as the compare page runs it. “base” has no adapter.",
        )

    def _pair_real_table(self) -> Results | None:
        if self._real is None:
            return None
        return _titled(
            self._score_default_pair(self._real),
            "The default pair on blind people’s photos",
            "By difficulty and by the flaws that people voted for.",
        )

    def _shipped_table(self) -> Results:
        return _titled(
            replace(self._test, confidences=True).run({model: [model] for model in _NARROW_PAIR}),
            "The AoANet pair that ships",
            "As the compare page runs it. Each was trained once, on 4,000 photos of Flickr8k.",
        )

    @property
    def _pair(self) -> dict[str, list[Method]]:
        pair = {"AoANet": _ORIGINAL, "DualNet": self._chosen["label"]}
        return {
            name: [replace(method, seed=seed) for seed in _SEEDS] for name, method in pair.items()
        }

    @property
    def _papers_three(self) -> dict[str, list[Method]]:
        return {
            "Original": [_ORIGINAL],
            "Augmented": [_AUGMENTED],
            "Label": [self._chosen["label"]],
        }

    @cached_property
    def _on_dev(self) -> Results:
        tried = [method for loss in self._size.lambdas for method in self._candidates(loss)]
        methods = {"Original": [_ORIGINAL], "Augmented": [_AUGMENTED]}
        return self._score(self._dev, methods | {_with_lambda(each): [each] for each in tried})

    @cached_property
    def _chosen(self) -> dict[str, Method]:
        def on_dev(method: Method) -> float:
            scores = (
                each.scores[_with_lambda(method)]
                for each in self._on_dev.slices
                if each.group == ALL_PHOTOS
            )
            return mean(each["cider"].value for each in scores)

        return {loss: max(self._candidates(loss), key=on_dev) for loss in self._size.lambdas}

    def _candidates(self, loss: str) -> list[Method]:
        return [replace(_ORIGINAL, loss=loss, weight=w) for w in self._size.lambdas[loss]]

    def _score(self, evaluation: Evaluation, systems: Mapping[str, Sequence[Method]]) -> Results:
        self._runs.finish([method for methods in systems.values() for method in methods])
        folders = {name: list(map(self._runs.checkpoint, each)) for name, each in systems.items()}
        return evaluation.run(folders)

    def _score_default_pair(self, evaluation: Evaluation) -> Results:
        systems = {model: [model] for model in (*DEFAULT_PAIR, UNTUNED)}
        return replace(evaluation, limit=self._size.pair_photos, confidences=True).run(systems)


def _with_lambda(method: Method) -> str:
    return f"{method.loss.capitalize()}, lambda {method.weight:g}"


def _titled(
    results: Results, title: str, note: str, paper_table: PaperTable | None = None
) -> Results:
    return results.model_copy(update={"title": title, "note": note, "paper_table": paper_table})
