"""Looking up the captions of `file:` models, which needs no photo opened and no model loaded."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from qacap.errors import QacapError
from qacap.models.external.file import FileCaptioner
from qacap.models.naming import NamedModel
from qacap.photos.noise import Noise
from qacap.study.creation.plan import PlannedPhoto, some_of
from qacap.study.design import CLEAN

log = logging.getLogger(__name__)


def add_file_captions(
    photos: Sequence[PlannedPhoto],
    models: Sequence[NamedModel],
    folder: Path,
    noise_of: Callable[[str], Noise | None],
    needed: int,
) -> list[PlannedPhoto]:
    """Return the photos, less any view that is left with fewer than `needed` captions."""
    for model in models:
        _add(photos, FileCaptioner(model.name, model.target), folder, noise_of)
    for photo in photos:
        photo.captions = {key: row for key, row in photo.captions.items() if len(row) >= needed}
    if not (kept := [photo for photo in photos if photo.captions]):
        raise QacapError(f"The files of captions have too few for any photo in {folder}.")
    return kept


def _add(
    photos: Sequence[PlannedPhoto],
    file: FileCaptioner,
    folder: Path,
    noise_of: Callable[[str], Noise | None],
) -> None:
    # A photo that is not listed was perhaps never tried, so it does not count as "no answer".
    unlisted = []
    for photo in photos:
        for condition, captions in photo.captions.items():
            if (caption := file.find(folder / photo.file, noise_of(condition))) is not None:
                captions[file.name] = caption
            else:
                unlisted.append(photo.file if condition == CLEAN else f"{photo.file} ({condition})")
    if unlisted:
        log.warning(
            "%s is not rated where its file has no caption: %s.", file.name, some_of(unlisted)
        )
    if not file.names_noise and any(set(photo.captions) != {CLEAN} for photo in photos):
        log.warning(
            "%s names no noise, so each noisy photo gets the clean one's caption.", file.name
        )
