"""All that is found out about each caption of an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from qacap.caption import Caption
from qacap.evaluation.photo_match import PhotoEmbeddings, photo_match
from qacap.evaluation.photo_set import EvaluatedPhoto
from qacap.evaluation.photo_text import PhotoTexts
from qacap.evaluation.reliability import CaptionOutcomes, find_outcomes
from qacap.evaluation.rightness import closeness
from qacap.evidence.gathering import DataSetEvidence
from qacap.metrics.intervals import Statistic
from qacap.metrics.inventions import (
    Invention,
    accusations_of_people,
    held_out,
    invented_names,
    invented_objects,
)
from qacap.photos.noise import Noise
from qacap.pipeline import Checker


@dataclass(frozen=True)
class Assessment:
    """One caption with its findings. A finding is None where it was not, or cannot be, made."""

    caption: Caption  # with its calibration, flaws and verdict, if those were asked for
    objects: list[Invention] | None
    names: list[Invention] | None
    photo_match: float | None
    closeness: float | None
    outcomes: CaptionOutcomes | None


@dataclass(frozen=True)
class Assessor:
    """Assesses captions. Without `checkers`, `match` and `texts`, it runs no network."""

    checkers: Mapping[str, Checker]
    match: bool
    texts: PhotoTexts | None

    def assess(
        self,
        photos: Sequence[EvaluatedPhoto],
        noise: Noise | None,
        captions: Mapping[str, Sequence[Caption]],
    ) -> dict[str, list[Assessment]]:
        """For each model, an assessment of its caption of each photo."""
        embeddings, data_set_evidence = PhotoEmbeddings(), DataSetEvidence()
        if self.checkers or self.match:
            embeddings.features.fill([photo.path for photo in photos], [noise])
        assessed: dict[str, list[Assessment]] = {model: [] for model in captions}
        for at, photo in enumerate(tqdm(photos, "Scores", unit="photo", delay=1)):
            evidence = data_set_evidence.get(photo.path, noise) if self.checkers else None
            embedding = embeddings.get(photo.path, noise) if self.match else None
            for model, written in captions.items():
                caption = self.checkers[model](written[at], evidence) if evidence else written[at]
                match = None if embedding is None else photo_match(caption.text, embedding)
                assessed[model].append(self._assess_one(caption, photo, match))
        return assessed

    def accusations_of_people(self, photos: Sequence[EvaluatedPhoto]) -> dict[str, Statistic]:
        """How often the same rules accuse each reference, set against the photo's others."""
        sources = []
        for photo in photos:
            pairs = held_out(photo.captions)
            doubted = any(invented_names(own, [*rest, photo.context]) for own, rest in pairs)
            sources.append([photo.context, *(self._lines(photo) if doubted else ())])
        return accusations_of_people([photo.captions for photo in photos], sources)

    def _invented_names(self, text: str, photo: EvaluatedPhoto) -> list[Invention]:
        # Reading takes seconds, so a photo is read only if that could clear a word.
        sources = [*photo.captions, photo.context]
        return invented_names(text, sources) and invented_names(
            text, [*sources, *self._lines(photo)]
        )

    def _lines(self, photo: EvaluatedPhoto) -> list[str]:
        return self.texts.lines(photo.path) if self.texts else []

    def _assess_one(
        self, caption: Caption, photo: EvaluatedPhoto, match: float | None
    ) -> Assessment:
        text, references = caption.text, photo.captions
        # Where people saw nothing, every object that a caption names is invented.
        has_truth = bool(references) or photo.is_uncaptionable
        is_compared = bool(self.checkers and references)
        return Assessment(
            caption=caption,
            objects=invented_objects(text, references) if has_truth else None,
            names=self._invented_names(text, photo) if has_truth or self.texts else None,
            photo_match=match,
            closeness=(closeness(text, references) if text else 0.0) if is_compared else None,
            outcomes=find_outcomes(caption, references) if is_compared else None,
        )
