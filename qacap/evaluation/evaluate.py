"""Evaluating several systems on one set of photos: caption, assess, then score by group."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from qacap.errors import QacapError
from qacap.evaluation import cautions
from qacap.evaluation.assessment import Assessment, Assessor
from qacap.evaluation.captioning import SetCaptioner
from qacap.evaluation.photo_set import EvaluatedPhoto, PhotoSet, SplitChoice
from qacap.evaluation.photo_text import PhotoTexts
from qacap.evaluation.results import ALL_PHOTOS, NOT_TRAINED_ON, UNCAPTIONABLE, Results, Run, Slice
from qacap.evaluation.row_building import Assessed, Systems, make_rows, shown_name, storable
from qacap.evaluation.rows import PhotoRow
from qacap.evaluation.slicing import (
    MeasuredRun,
    SystemRuns,
    finding_statistics,
    groups_of,
    make_slice,
    rounded,
)
from qacap.evaluation.trained_on import find_trained_on, trained_on_note
from qacap.metrics import java
from qacap.metrics.answers import response_statistics
from qacap.metrics.intervals import bootstrap
from qacap.metrics.inventions import object_statistics
from qacap.metrics.scores import Measurements, References, signature
from qacap.models.external.file import caption_files_of
from qacap.models.loading import Model
from qacap.photos.noise import Noise
from qacap.pipeline import Checker
from qacap.version import VERSION

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """Which photos to evaluate on, under which noises, and which of the costly scores to add."""

    data: Path
    split: SplitChoice
    noises: Sequence[Noise | None] = (None,)
    limit: int | None = None
    meteor: bool = False
    spice: bool = False
    log_folder: Path | None = None
    skip: int = 0  # leading photos on which settings were chosen
    confidences: bool = True  # whether to give verdicts, and measure how far they can be trusted
    photo_match: bool = False
    reading: bool = False  # whether the text in each photo supports a caption's names and numbers
    every_photo: bool = False  # whether to caption photos that cannot be scored, for a submission
    shared_cache: bool = True

    def run(self, systems: Systems) -> Results:
        """`systems` names each list of models: one model, or one recipe's seeds."""
        return self.run_with_rows(systems)[0]

    def run_with_rows(self, systems: Systems) -> tuple[Results, list[PhotoRow]]:
        """The scores, and a row for each photo, noise and model."""
        java.require(meteor=self.meteor, spice=self.spice)
        models = {str(model): model for runs in systems.values() for model in runs}
        listed = self.listed_photos(list(models.values()))
        checkers = {name: Checker(model) for name, model in models.items() if self.confidences}
        writer = SetCaptioner(list(models.values()), self.log_folder, self.shared_cache)
        data = self.data.resolve().name
        warnings = [
            *cautions.noise_cautions(writer.captioners, self.noises),
            *cautions.calibration_cautions(checkers, data, self.split),
        ]

        unreadable = writer.find_unreadable([photo.path for photo in listed], self.noises)
        photos = [photo for photo in listed if photo.path not in unreadable]
        if not photos:
            raise QacapError(f"None of the {len(listed)} photos could be read.")
        # Those with references come first, and are the ones scored if there are any.
        scored = [photo for photo in photos if photo.captions] or photos
        paths, ids = [each.path for each in photos], {each.path: each.image_id for each in photos}
        trained_on = find_trained_on(list(models.values()), paths[: len(scored)])

        texts = PhotoTexts() if self.reading else None
        assessor = Assessor(checkers, self.photo_match, texts)
        assessed, first_cautions = {}, dict[str, list[str]]()
        for noise in self.noises:
            captions = writer.caption(paths, noise, [photo.context for photo in photos], ids)
            for model, written in captions.items():
                found = list(cautions.caption_cautions(model, written, photos, noise))
                first_cautions[model] = first_cautions.get(model) or found
            assessed[noise] = assessor.assess(photos, noise, captions)
        warnings += [text for found in first_cautions.values() for text in found]
        if not scored[0].captions:
            warnings.append(cautions.NO_REFERENCES)
        for warning in warnings:
            log.warning("Warning: %s", warning)

        references = References([each.captions for each in scored]) if scored[0].captions else None
        runs = {
            noise: self._measure(systems, of_models, scored, references)
            for noise, of_models in assessed.items()
        }
        people = assessor.accusations_of_people(scored)
        seeds = max(map(len, systems.values()))
        results = Results(
            title=f"{', '.join(systems)} on {data}",
            note=trained_on_note(trained_on, len(scored)),
            data=data,
            split=self.split,
            signature=signature(references, runs=seeds)
            if references
            else f"images:{len(scored)}|refs:0|runs:{seeds}|qacap:{VERSION}",
            runtime=writer.runtime,
            systems={
                name: [
                    Run(model=shown_name(run), hash=writer.captioners[str(run)].fingerprint)
                    for run in own
                ]
                for name, own in systems.items()
            },
            unreadable=sorted(storable(path.name) for path in unreadable),
            slices=list(_slices(runs, scored, set().union(*trained_on.values()))),
            uncaptionable=list(_uncaptionable(systems, assessed, photos)),
            people=rounded(bootstrap([people])) if people else {},
            warnings=warnings,
        )
        return results, list(
            make_rows(
                self.data, systems, assessed, runs, photos, texts.read_so_far if texts else {}
            )
        )

    def listed_photos(self, models: Sequence[Model]) -> list[EvaluatedPhoto]:
        """The photos that a run captions, readable or not."""
        photo_set = PhotoSet(self.data, self.split, caption_files_of(models))
        return photo_set.read(self.limit, self.skip, self.every_photo)

    def _measure(
        self,
        systems: Systems,
        assessed: Mapping[str, Sequence[Assessment]],
        scored: Sequence[EvaluatedPhoto],
        references: References | None,
    ) -> SystemRuns:
        runs = {}
        for model, of_every_photo in assessed.items():
            own = of_every_photo[: len(scored)]
            texts, statistics = [each.caption.text for each in own], {}
            if references:
                ngrams = java.measure(references, texts, meteor=self.meteor, spice=self.spice)
                objects = object_statistics(texts, [photo.captions for photo in scored])
                statistics = {**ngrams.statistics, **objects}
            statistics |= finding_statistics(own, self.photo_match)
            runs[model] = MeasuredRun(own, Measurements(statistics))
        return {name: [runs[str(model)] for model in own] for name, own in systems.items()}


def _slices(
    runs: Mapping[Noise | None, SystemRuns], photos: Sequence[EvaluatedPhoto], trained_on: set[Path]
) -> Iterator[Slice]:
    # Difficulty and flaws are of the photo as it was taken.
    groups = groups_of(photos)
    new = [at for at, photo in enumerate(photos) if photo.path not in trained_on]
    groups |= {NOT_TRAINED_ON: new} if trained_on and new else {}
    for noise, systems in runs.items():
        yield make_slice(noise, ALL_PHOTOS, systems, runs.get(None) if noise else None)
        for group, members in groups.items() if noise is None else ():
            own = {name: [run.subset(members) for run in each] for name, each in systems.items()}
            yield make_slice(noise, group, own)


def _uncaptionable(
    systems: Systems, assessed: Assessed, photos: Sequence[EvaluatedPhoto]
) -> Iterator[Slice]:
    def measured(of_every_photo: Sequence[Assessment]) -> MeasuredRun:
        own = [each for each, p in zip(of_every_photo, photos, strict=True) if p.is_uncaptionable]
        statistics = response_statistics([each.caption.text for each in own])
        findings = finding_statistics(own, match=False)
        statistics |= {"withheld": findings["withheld"]} if "withheld" in findings else {}
        return MeasuredRun(own, Measurements(statistics))

    for noise, of_models in assessed.items() if any(p.is_uncaptionable for p in photos) else ():
        runs = {name: [measured(of_models[str(m)]) for m in own] for name, own in systems.items()}
        yield make_slice(noise, UNCAPTIONABLE, runs)
