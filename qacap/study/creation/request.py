"""Checking a request for a study against its files, which takes no time and writes nothing."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from qacap.caption import checked_question
from qacap.compare import WITHOUT_CONTEXT
from qacap.data.photo import Split, shuffle_key
from qacap.data.questions import question_key
from qacap.database.sqlite_file import SqliteFile
from qacap.errors import QacapError, SettingError
from qacap.models.external.file import FileCaptioner
from qacap.models.loading import check_task, for_questions, parse_models
from qacap.models.naming import FILE, NamedModel
from qacap.photos.noise import Noise
from qacap.study.creation.caption_tables import (
    add_contexts,
    merge_tables,
    read_captions,
    within_limit,
)
from qacap.study.creation.photos import PhotoFolder, PlannedPhoto, some_of, systems_of
from qacap.study.design import CLEAN, StudySettings, check_name
from qacap.study.protocol import Protocol
from qacap.study.snapshot import read_materials
from qacap.study.wording import listed

MAX_VIEWS = 20_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StudyRequest:
    """What a researcher asks for, on the command line or in the app."""

    name: str
    images: Path
    protocol: Protocol
    settings: StudySettings = field(default_factory=StudySettings)
    models: Sequence[str] = ()
    prompt: str | None = None
    # Whether captions are taken from the cache that all commands share, and kept there.
    cache: bool = True
    captions: Sequence[Path] = ()
    contexts: Path | None = None
    without_context: bool = False
    # Each is a condition beside the clean photo.
    noises: Sequence[str] = ()
    split: Split | None = None
    limit: int | None = None
    # When a study is extended, the photos and systems that it has.
    existing_files: Collection[str] = ()
    existing_systems: Collection[str] = ()

    @cached_property
    def named_models(self) -> list[NamedModel]:
        named = parse_models(self.models, self.prompt)
        if self.protocol.rates_answers:
            return list(map(for_questions, named))
        for model in named:
            check_task(model)
        return named

    @property
    def running_models(self) -> list[NamedModel]:
        """Those that look at the photos. A `file:` model's captions are only looked up."""
        return [each for each in self.named_models if each.prefix != FILE]

    @property
    def written_systems(self) -> dict[str, NamedModel]:
        """The model behind each system whose captions are still to be written, in their order."""
        endings = ("", WITHOUT_CONTEXT) if self.without_context else ("",)
        return {each.name + end: each for end in endings for each in self.running_models}

    @property
    def systems(self) -> dict[str, NamedModel]:
        """The model behind each system that is not a table's."""
        return {each.name: each for each in self.named_models} | self.written_systems

    def noise(self, condition: str) -> Noise | None:
        if condition == CLEAN:
            return None
        return Noise(condition, self.settings.severity, self.settings.seed)


def plan_photos(request: StudyRequest, earlier_views: int = 0) -> list[PlannedPhoto]:
    """Check a request, and list the photos that it takes with any ready-made captions."""
    _check(request)
    folder = PhotoFolder(request.images, request.protocol.rates_answers)
    wanted = folder.in_split(request.split) if request.split else folder.files
    if request.captions:
        photos = _read_tables(request, folder, wanted)
    else:
        photos = [PlannedPhoto(file, {CLEAN: {}}) for file in wanted]
    if not photos:
        raise QacapError(f"None of these photos is in the {request.split} split of a data set.")
    photos = _new_to_study(photos, request.existing_files)
    if request.contexts:
        add_contexts(request.contexts, folder, photos)
    _add_from_data_set(photos, folder)
    if request.protocol.rates_answers:
        photos = _with_questions(photos)
    _add_noises(photos, request.noises)
    if files := [each for each in request.named_models if each.prefix == FILE]:
        needed = (2 if request.protocol.compares_pairs else 1) - len(request.written_systems)
        photos = _add_file_models(photos, files, folder, request.noise, needed)
    if request.limit and request.limit < len(photos):
        # In an evaluation's order, so that people rate the photos that it scored.
        photos = sorted(photos, key=lambda photo: shuffle_key(Path(photo.file)))[: request.limit]
    if (views := earlier_views + sum(len(photo.captions) for photo in photos)) > MAX_VIEWS:
        raise QacapError(
            f"That makes {views:,} photos, counting each noise, and the limit is {MAX_VIEWS:,}. "
            "Take a sample with --limit."
        )
    if request.without_context and not any(photo.context for photo in photos):
        raise SettingError("No photo has a context to go without. Give a table of contexts.")
    return photos


def plan_extension(
    database: SqliteFile, name: str, **sources: Any
) -> tuple[StudyRequest, list[PlannedPhoto]]:
    """Check new photos for a study. `sources` are a `StudyRequest`'s images, models and tables."""
    frozen = read_materials(database, name)
    systems = [each.name for each in frozen.systems]
    request = StudyRequest(
        frozen.study.name,
        protocol=frozen.study.protocol,
        settings=frozen.study.settings,
        noises=list(dict.fromkeys(v.condition for v in frozen.views if v.condition != CLEAN)),
        existing_files={photo.file for photo in frozen.photos},
        existing_systems=systems,
        **sources,
    )
    photos = plan_photos(request, earlier_views=len(frozen.views))
    if (given := {*request.systems, *systems_of(photos)}) != set(systems):
        raise QacapError(
            f"New photos need captions by the study's own systems, {listed(systems)}, and these "
            f"have captions by {listed(sorted(given))}. To compare others, create another study."
        )
    return request, photos


def _check(request: StudyRequest) -> None:
    check_name(request.name)
    if not request.models and not request.captions:
        raise SettingError("Give models, a table of captions, or both.")
    if request.limit is not None and request.limit < 1:
        raise SettingError("The limit must be at least 1.")
    if len(set(request.named_models)) < len(request.named_models):
        raise SettingError("Give each model once.")
    if len(request.systems) == 1 and not request.captions and request.protocol.compares_pairs:
        raise SettingError("This protocol compares captions, so give two or more models.")
    if request.without_context and not request.running_models:
        raise SettingError("--without-context needs a model.")
    if request.without_context and request.protocol.rates_answers:
        raise SettingError("--without-context is for captions. No answer uses the page's text.")
    for kind in request.noises:
        request.noise(kind)


def _read_tables(
    request: StudyRequest, folder: PhotoFolder, wanted: Sequence[str]
) -> list[PlannedPhoto]:
    needs_pairs = request.protocol.compares_pairs and not request.models
    tables, systems = {}, set(request.existing_systems)
    for file in request.captions:
        tables[file] = read_captions(file, folder, systems)
        systems |= systems_of(tables[file])
    photos = merge_tables(tables, request.systems, needs_pairs)
    named = {*request.existing_files, *(photo.file for photo in photos)}
    if unnamed := [file for file in wanted if file not in named]:
        log.warning("Photos that no table names are left out: %s.", some_of(unnamed))
    is_wanted = set(wanted).__contains__
    return [photo for photo in photos if is_wanted(photo.file)]


def _add_from_data_set(photos: Sequence[PlannedPhoto], folder: PhotoFolder) -> None:
    in_data_set = folder.in_data_set()
    for photo in photos:
        if known := in_data_set.get((folder.path / photo.file).resolve()):
            photo.context = photo.context or known.context
            photo.question = photo.question or known.question
            # People's answers hold only for the question that they were asked.
            if not known.question or question_key(known.question) == question_key(photo.question):
                photo.references = photo.references or list(known.captions)


def _with_questions(photos: Sequence[PlannedPhoto]) -> list[PlannedPhoto]:
    asked = [photo for photo in photos if question_key(photo.question)]
    if not asked:
        raise QacapError(
            "None of these photos has a question. Give a set with questions, such as VizWiz-VQA, "
            "or a table of contexts with the columns image and question."
        )
    if unasked := [photo.file for photo in photos if not question_key(photo.question)]:
        log.warning("Photos that have no question are left out: %s.", some_of(unasked))
    for photo in asked:
        try:
            photo.question = checked_question(photo.question)
        except SettingError as error:
            raise QacapError(f"{photo.file}: {error}") from None
    return asked


def _add_noises(photos: Sequence[PlannedPhoto], noises: Sequence[str]) -> None:
    in_table = {condition for photo in photos for condition in photo.captions} - {CLEAN}
    if in_table and noises and in_table != set(noises):
        raise SettingError(
            f"The table's noise column has {', '.join(sorted(in_table))}, but the study's noises "
            f"are {', '.join(sorted(noises))}. They must be the same."
        )
    if in_table or not noises:
        return
    if photos[0].captions[CLEAN]:
        raise SettingError(
            f"The table has no captions that were written under {' or '.join(noises)}. Give each "
            "row its noise, in a column named noise."
        )
    for photo in photos:
        photo.captions |= {kind: {} for kind in noises}


def _new_to_study(photos: list[PlannedPhoto], existing: Collection[str]) -> list[PlannedPhoto]:
    if kept := [photo.file for photo in photos if photo.file in existing]:
        log.warning("Photos whose names the study already has are left out: %s.", some_of(kept))
    if len(kept) == len(photos):
        raise QacapError("The study already has a photo of each of these names.")
    return [photo for photo in photos if photo.file not in existing]


def _add_file_models(
    photos: Sequence[PlannedPhoto],
    models: Sequence[NamedModel],
    folder: PhotoFolder,
    noise_of: Callable[[str], Noise | None],
    needed: int,
) -> list[PlannedPhoto]:
    """Return the photos, less any view that is left with fewer than `needed` captions."""
    for model in models:
        _look_up(photos, FileCaptioner(model.name, model.target), folder, noise_of)
    for photo in photos:
        photo.captions = {key: row for key, row in photo.captions.items() if len(row) >= needed}
    if not (kept := [photo for photo in photos if photo.captions]):
        raise QacapError(f"The files of captions have too few for any photo in {folder.path}.")
    return kept


def _look_up(
    photos: Sequence[PlannedPhoto],
    file: FileCaptioner,
    folder: PhotoFolder,
    noise_of: Callable[[str], Noise | None],
) -> None:
    # A photo that is not listed was perhaps never tried, so it does not count as "no answer".
    unlisted = []
    for photo in photos:
        for condition, captions in photo.captions.items():
            path, noise = folder.path / photo.file, noise_of(condition)
            question = photo.question if folder.for_questions else ""
            if (caption := file.find(path, noise, None, folder.listing, question)) is not None:
                within_limit(f"caption of {photo.file} in {file.file}", caption.text)
                captions[file.name] = caption
            else:
                unlisted.append(photo.file if condition == CLEAN else f"{photo.file} ({condition})")
    if unlisted:
        log.warning(
            "%s is not rated where its file has no caption: %s.", file.name, some_of(unlisted)
        )
