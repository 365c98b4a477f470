"""Checking a request for a study against its files, which takes no time and writes nothing."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from qacap.compare import WITHOUT_CONTEXT
from qacap.data.photo import Split
from qacap.errors import QacapError, SettingError
from qacap.models.loading import check_model
from qacap.photos.noise import Noise
from qacap.study.creation.folder import PhotoFolder
from qacap.study.creation.plan import PlannedPhoto
from qacap.study.creation.tables import add_contexts, read_captions
from qacap.study.design import CLEAN, StudySettings, check_name
from qacap.study.protocol import Protocol

MAX_VIEWS = 20_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StudyRequest:
    name: str
    images: Path
    protocol: Protocol
    settings: StudySettings = field(default_factory=StudySettings)
    models: Sequence[str] = ()
    captions: Path | None = None
    contexts: Path | None = None
    without_context: bool = False
    # Each is a condition beside the clean photo.
    noises: Sequence[str] = ()
    split: Split | None = None
    limit: int | None = None

    @property
    def systems(self) -> dict[str, str]:
        """The model of each system that a model writes for."""
        ablated = {each + WITHOUT_CONTEXT: each for each in self.models if self.without_context}
        return {each: each for each in self.models} | ablated

    def noise(self, condition: str) -> Noise | None:
        if condition == CLEAN:
            return None
        return Noise(condition, self.settings.severity, self.settings.seed)


def plan_photos(request: StudyRequest) -> list[PlannedPhoto]:
    _check(request)
    folder = PhotoFolder(request.images)
    if request.captions:
        photos = read_captions(request.captions, folder, request.protocol.compares_pairs)
    else:
        photos = [PlannedPhoto(file, {CLEAN: {}}) for file in folder.files]
    _add_noises(photos, request.noises)
    photos = _chosen(photos, folder, request)
    if (views := sum(len(photo.captions) for photo in photos)) > MAX_VIEWS:
        raise QacapError(
            f"That is {views:,} photos, counting each noise, and the limit is {MAX_VIEWS:,}. "
            "Take a sample with --limit."
        )
    if request.contexts:
        add_contexts(request.contexts, folder, photos)
    in_data_set = folder.in_data_set()
    for photo in photos:
        if known := in_data_set.get((folder.path / photo.file).resolve()):
            photo.references = photo.references or list(known.captions)
            photo.context = photo.context or known.context
    if request.without_context and not any(photo.context for photo in photos):
        raise SettingError("No photo has a context to go without. Give a table of contexts.")
    return photos


def _check(request: StudyRequest) -> None:
    check_name(request.name)
    if bool(request.models) == bool(request.captions):
        raise SettingError("Give either models or a table of captions.")
    if len(set(request.models)) < len(request.models):
        raise SettingError("Give each model once.")
    if len(request.systems) == 1 and request.protocol.compares_pairs:
        raise SettingError("This protocol compares captions, so give two or more models.")
    if request.without_context and not request.models:
        raise SettingError("--without-context needs a model.")
    for model in request.models:
        check_model(model)
    for kind in request.noises:
        request.noise(kind)


def _add_noises(photos: Sequence[PlannedPhoto], noises: Sequence[str]) -> None:
    in_table = {condition for photo in photos for condition in photo.captions} - {CLEAN}
    if in_table and noises and in_table != set(noises):
        raise SettingError(
            f"The table's noise column has {', '.join(sorted(in_table))}. Choose no other noise."
        )
    if in_table or not noises:
        return
    if photos[0].captions[CLEAN]:
        log.warning("The table names no noise, so each noisy photo gets the clean one's captions.")
    for photo in photos:
        photo.captions |= {kind: dict(photo.captions[CLEAN]) for kind in noises}


def _chosen(
    photos: list[PlannedPhoto], folder: PhotoFolder, request: StudyRequest
) -> list[PlannedPhoto]:
    if request.split:
        in_split = set(folder.in_split(request.split))
        photos = [photo for photo in photos if photo.file in in_split]
        if not photos:
            raise QacapError(f"None of these photos is in the {request.split} split of a data set.")
    if request.limit and request.limit < len(photos):
        return random.Random(request.settings.seed).sample(photos, request.limit)
    return photos
