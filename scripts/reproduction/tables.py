"""Each table of the reproduction: which systems, on which photos."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from qacap.data import has_split, read_split
from qacap.data.photo import Split
from qacap.evaluation.evaluate import Evaluation
from qacap.evaluation.report import main_table
from qacap.evaluation.results import PaperTable, Results
from qacap.models.checkpoint import DEFAULT_PAIR, UNTUNED
from qacap.photos.noise import Noise
from qacap.photos.noises.registry import CAMERA, HELD_OUT, PAPER
from scripts.reproduction.ablation import AUGMENTED, ORIGINAL, Ablation
from scripts.reproduction.pair_parts import pair_parts
from scripts.reproduction.runs import Method, Runs
from scripts.reproduction.sizes import Size

_RANDOM, _CAMERA = Noise("random", seed=0), Noise("camera", seed=0)
_CLEAN_AND_NOISY, _ALL_THREE = (None, _RANDOM), (None, _CAMERA, _RANDOM)
_SEEDS = range(3)
_NARROW_PAIR = ("aoanet", "aoanet-dualnet")


class Tables:
    USUAL = (
        *("headline", "curves", "ablation", "lambda", "systems", "real"),
        *("pair", "pair-real", "shipped"),
    )
    # The rest take hours more on a CPU, so they are built only when they are named.
    NAMES = (*USUAL, "pair-kinds", "pair-parts", "pair-pretrain", "camera", "camera-lambda")

    def __init__(
        self,
        runs: Runs,
        camera_runs: Runs,
        size: Size,
        data: Path,
        pretrain: Path | None,
        real: Path | None,
        output: Path,
    ) -> None:
        self._size, self._pretrain, self._output = size, pretrain, output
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
        self._paper = Ablation(runs, self._dev, size.lambdas)
        camera_dev = replace(self._dev, noises=(None, _CAMERA))
        self._camera = Ablation(camera_runs, camera_dev, size.lambdas)
        self._wide_test = replace(self._test, noises=_ALL_THREE, limit=size.pair_photos)
        self._real = None
        if real and real.resolve() != data.resolve():
            split: Split = "test" if has_split(real, "test") else "dev"
            self._real = replace(self._test, data=real, split=split, skip=0, noises=[None])
        elif any(photo.difficulty for photo in dev):
            self._real = replace(self._test, noises=[None])

    def build(self, name: str) -> None:
        results = getattr(self, f"_{name.replace('-', '_')}_table")()
        if results is None:
            click.echo(f"No {name} table: it needs --real (VizWiz) or --pretrain.", err=True)
            return
        results.write(self._output / f"{self.NAMES.index(name) + 1}-{name}.json")
        self.unreadable = max(self.unreadable, len(results.unreadable))
        click.echo(f"\n{results.title}\n{main_table(results).as_text()}")

    def _headline_table(self) -> Results:
        noises = [*_CLEAN_AND_NOISY, Noise("jpeg")]
        return _titled(
            self._paper.score(replace(self._test, noises=noises), self._pair),
            "AoANet and its DualNet",
            "Each is the mean of three training seeds, and intervals resample photos and seeds. "
            "“Random” is the paper’s mix of noises. No model was trained on JPEG damage.",
        )

    def _curves_table(self) -> Results:
        noises = [
            Noise(kind, severity)
            for kind in (*PAPER, "jpeg")
            for severity in ((1,) if kind == "flip" else self._size.severities)
        ]
        curves = replace(self._test, noises=[None, *noises], limit=self._size.curve_photos)
        return _titled(
            self._paper.score(curves, self._pair),
            "Each noise, from mild to harsh",
            "The same three seeds. Severity 1 is the harsh end of the paper’s range.",
        )

    def _ablation_table(self) -> Results:
        return _titled(
            self._paper.score(
                self._test, {name: [each] for name, each in self._paper.methods.items()}
            ),
            "Which loss helps?",
            "One seed each. “Original” trains on the photos as they are, and “Augmented” adds "
            "a noisy twin of each. The rest add a consistency loss, with lambda chosen on dev: "
            f"{self._paper.chosen_lambdas}.",
            "ablation",
        )

    def _lambda_table(self) -> Results:
        return _titled(
            self._paper.on_dev,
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
        return _titled(
            self._paper.score(self._test, methods), "Does pretraining help?", note, "systems"
        )

    def _real_table(self) -> Results | None:
        if self._real is None:
            return None
        trained_on = "such photos" if self._real.data == self._test.data else "other photos"
        label = self._paper.choose("label")
        pair = {"Original": [ORIGINAL], "Label": [label]}
        return _titled(
            self._paper.score(replace(self._real, confidences=True), pair),
            "AoANet on blind people’s photos",
            f"Trained on {trained_on}, with one seed each. “Label” is the DualNet: it has noisy "
            f"twins and label consistency, with lambda {label.weight:g} chosen on dev.",
            "difficulty",
        )

    def _pair_table(self) -> Results:
        return _titled(
            self._score(self._wide_test, (*DEFAULT_PAIR, UNTUNED)),
            "The default pair and its untuned base model",
            "SmolVLM, as the compare page runs it. “base” has no adapter.",
        )

    def _pair_real_table(self) -> Results | None:
        if self._real is None:
            return None
        return _titled(
            self._score(replace(self._real, noises=(None, _CAMERA)), DEFAULT_PAIR),
            "The default pair on blind people’s photos",
            "As they were taken, by difficulty and by the flaws that people voted for, and then "
            "with synthetic camera damage added.",
        )

    def _pair_kinds_table(self) -> Results:
        kinds = replace(self._wide_test, noises=[Noise(kind) for kind in (*CAMERA, *HELD_OUT)])
        return _titled(
            kinds.run({model: [model] for model in DEFAULT_PAIR}),
            "The default pair under each kind of damage",
            f"Neither model was trained on these: {', '.join(HELD_OUT)}.",
        )

    def _pair_parts_table(self) -> Results:
        noises = [Noise(kind) for kind in ("camera", "shake", "out-of-focus", "low-light")]
        return _titled(
            replace(self._wide_test, noises=noises).run(pair_parts(self._output / "parts")),
            "Which part of DualNet helps?",
            "“Training” adapts the vision encoder, and “gain” brightens a dark photo first. The "
            "whole of dualnet also turns a photo upright.",
        )

    def _pair_pretrain_table(self) -> Results | None:
        if self._pretrain is None:
            return None
        split: Split = "test" if has_split(self._pretrain, "test") else "dev"
        other = replace(
            self._wide_test, data=self._pretrain, split=split, skip=0, noises=(None, _CAMERA)
        )
        return _titled(
            other.run({model: [model] for model in DEFAULT_PAIR}),
            "The default pair on a second data set",
            "Other subjects and another style of caption, on photos that neither was trained on.",
        )

    def _shipped_table(self) -> Results:
        return _titled(
            replace(self._wide_test, confidences=True).run({each: [each] for each in _NARROW_PAIR}),
            "The AoANet pair that ships",
            "As the compare page runs it. Each is one training run, so judge the method by the "
            "tables that have three seeds.",
        )

    def _camera_table(self) -> Results:
        camera = self._camera
        return _titled(
            camera.score(self._wide_test, {n: _seeded(each) for n, each in camera.methods.items()}),
            "AoANet trained on camera noise: which loss helps?",
            "The paper’s method unchanged, with twins that have a camera’s damage. Each is the "
            f"mean of three seeds. Lambda was chosen on dev: {camera.chosen_lambdas}.",
        )

    def _camera_lambda_table(self) -> Results:
        return _titled(
            self._camera.on_dev,
            "Choosing lambda under camera noise",
            f"The best dual network on dev has {self._camera.best.loss} consistency, at lambda "
            f"{self._camera.best.weight:g}.",
        )

    @property
    def _pair(self) -> dict[str, list[Method]]:
        return {"AoANet": _seeded(ORIGINAL), "DualNet": _seeded(self._paper.choose("label"))}

    @property
    def _papers_three(self) -> dict[str, list[Method]]:
        return {
            "Original": [ORIGINAL],
            "Augmented": [AUGMENTED],
            "Label": [self._paper.choose("label")],
        }

    def _score(self, evaluation: Evaluation, models: Sequence[str]) -> Results:
        systems = {model: [model] for model in models}
        return replace(evaluation, limit=self._size.pair_photos, confidences=True).run(systems)


def _seeded(method: Method) -> list[Method]:
    return [replace(method, seed=seed) for seed in _SEEDS]


def _titled(
    results: Results, title: str, note: str, paper_table: PaperTable | None = None
) -> Results:
    return results.model_copy(update={"title": title, "note": note, "paper_table": paper_table})
