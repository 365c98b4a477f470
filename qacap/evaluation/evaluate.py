"""Scores for several systems on one split: by noise, by difficulty and by real flaw."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import combinations
from pathlib import Path

from tqdm import tqdm

from qacap.caption import Caption
from qacap.data import read_split
from qacap.data.photo import DIFFICULTIES, FLAWS, CaptionedPhoto, Split
from qacap.errors import QacapError
from qacap.evaluation.captioning import SetCaptioner
from qacap.evaluation.reliability import Marked, ece_statistics, mark, reliability
from qacap.evaluation.results import ALL_PHOTOS, Difference, Results, Run, Scores, Slice
from qacap.evaluation.trained_on import find_trained_on, trained_on_note
from qacap.evidence.gathering import DataSetEvidence
from qacap.metrics import java
from qacap.metrics.intervals import Estimate
from qacap.metrics.scores import Measurements, References, estimate, estimate_difference, signature
from qacap.photos.noise import Noise
from qacap.pipeline import Checker


@dataclass(frozen=True)
class Evaluation:
    data: Path
    split: Split
    noises: Sequence[Noise | None] = (None,)
    limit: int | None = None
    meteor: bool = False
    spice: bool = False
    log_folder: Path | None = None
    skip: int = 0  # leading photos on which settings were chosen
    confidences: bool = True  # whether to measure how far they can be trusted

    def run(self, systems: Mapping[str, Sequence[str]]) -> Results:
        """`systems` names each list of models: one model, or one recipe's seeds."""
        java.require(meteor=self.meteor, spice=self.spice)
        listed = read_split(self.data, self.split)[self.skip :][: self.limit]
        models = list(dict.fromkeys(model for runs in systems.values() for model in runs))
        checkers = {model: Checker(model) for model in models if self.confidences}
        writer = SetCaptioner(models, self.log_folder)
        unreadable = writer.find_unreadable([photo.path for photo in listed], self.noises)
        photos = [photo for photo in listed if photo.path not in unreadable]
        if not photos:
            raise QacapError(f"None of the {len(listed)} photos could be read.")

        trained_on = find_trained_on(models, [photo.path for photo in photos])
        known = set().union(*trained_on.values())
        new = [at for at, photo in enumerate(photos) if photo.path not in known]

        references, slices = References([photo.captions for photo in photos]), []
        for noise in self.noises:
            contexts = [photo.context for photo in photos]
            captions = writer.caption([photo.path for photo in photos], noise, contexts)
            marked = _mark(captions, checkers, photos, noise)
            measured = {m: self._measure(references, captions[m], marked.get(m)) for m in models}
            # Difficulty and flaws are of the photo as it was taken.
            groups = _groups(photos if noise is None else ())
            if known and new and noise is None:
                groups["not trained on"] = new
            for group, members in ({ALL_PHOTOS: list(range(len(photos)))} | groups).items():
                slices.append(_slice(noise, group, members, systems, measured, marked))

        data = self.data.resolve().name
        return Results(
            title=f"{', '.join(systems)} on {data}",
            note=trained_on_note(trained_on, len(photos)),
            data=data,
            split=self.split,
            signature=signature(references, runs=max(map(len, systems.values()))),
            runtime=writer.runtime,
            systems={
                name: [
                    Run(model=Path(run).name, hash=writer.captioners[run].fingerprint)
                    for run in runs
                ]
                for name, runs in systems.items()
            },
            unreadable=sorted(path.name for path in unreadable),
            slices=slices,
        )

    def _measure(
        self, references: References, captions: Sequence[Caption], marked: Sequence[Marked] | None
    ) -> Measurements:
        texts = [caption.text for caption in captions]
        scores = java.measure(references, texts, meteor=self.meteor, spice=self.spice)
        return Measurements({**scores.statistics, **ece_statistics(marked)}) if marked else scores


def _mark(
    captions: Mapping[str, Sequence[Caption]],
    checkers: Mapping[str, Checker],
    photos: Sequence[CaptionedPhoto],
    noise: Noise | None,
) -> dict[str, list[Marked]]:
    marked: dict[str, list[Marked]] = {model: [] for model in checkers}
    looks, calibrated = DataSetEvidence(), any(check.calibration for check in checkers.values())
    for at, photo in enumerate(tqdm(photos, "Confidences", unit="photo", delay=1)):
        look = looks.get(photo.path, noise) if calibrated else None
        for model, check in checkers.items():
            caption = check(captions[model][at], look) if look else captions[model][at]
            marked[model].append(mark(caption, photo.captions))
    return marked


def _groups(photos: Sequence[CaptionedPhoto]) -> dict[str, list[int]]:
    """The places of each group's photos. A photo can have several flaws."""
    groups: dict[str, list[int]] = {name: [] for name in (*DIFFICULTIES, "no flaw", *FLAWS)}
    for at, photo in enumerate(photos):
        if photo.difficulty:
            groups[photo.difficulty].append(at)
        if photo.flaws is not None:
            for flaw in photo.flaws or ["no flaw"]:
                groups[flaw].append(at)
    return {name: members for name, members in groups.items() if members}


def _slice(
    noise: Noise | None,
    group: str,
    members: Sequence[int],
    systems: Mapping[str, Sequence[str]],
    measured: Mapping[str, Measurements],
    marked: Mapping[str, Sequence[Marked]],
) -> Slice:
    runs = {name: [measured[run].subset(members) for run in each] for name, each in systems.items()}
    return Slice(
        noise=noise,
        group=group,
        photos=len(members),
        scores={name: _rounded(estimate(each)) for name, each in runs.items()},
        cider_of_runs={
            name: [round(float(run.cider_of_each.mean()), 3) for run in each]
            for name, each in runs.items()
        },
        differences=[
            Difference(
                system=later,
                minus=earlier,
                scores=_rounded(estimate_difference(runs[later], runs[earlier])),
            )
            for earlier, later in combinations(runs, 2)
        ],
        reliability={
            name: reliability([[marked[run][at] for at in members] for run in each])
            for name, each in systems.items()
            if marked
        },
    )


def _rounded(scores: Scores) -> Scores:
    return {
        name: Estimate(*(round(figure, 3) for figure in astuple(score)))
        for name, score in scores.items()
    }
