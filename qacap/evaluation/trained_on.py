"""Finding the scored photos that a model was trained on, on which it scores too well."""

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from qacap.data.training_photos import PhotoSignature, TrainingPhotos
from qacap.errors import PhotoError
from qacap.models.checkpoint import UNTUNED, find_checkpoint
from qacap.models.loading import Model, is_own
from qacap.models.naming import parse_model

log = logging.getLogger(__name__)


def find_trained_on(models: Iterable[Model], photos: Sequence[Path]) -> dict[str, set[Path]]:
    """Map each model that was trained on some of these photos to those photos, and warn of it."""
    records = {str(model): record for model in models if (record := _record_of(model))}
    found: dict[str, set[Path]] = {}
    for path in photos if records else ():
        # Whoever captions an unreadable photo names it.
        with suppress(PhotoError):
            signature = PhotoSignature.of(path)
            for model, record in records.items():
                if record.includes(signature):
                    found.setdefault(model, set()).add(path)
    if found:
        log.warning("%s", trained_on_note(found, len(photos)))
    return found


def trained_on_note(trained_on: Mapping[str, Collection[Path]], photos: int) -> str:
    """Say how many of the scored photos each model was trained on, or nothing if none."""
    if not trained_on:
        return ""
    counts = (
        f"{Path(model).name} was trained on {len(paths):,} of these {photos:,} photos."
        for model, paths in trained_on.items()
    )
    return f"{' '.join(counts)} A model does better on its training photos than on new ones."


def _record_of(model: Model) -> TrainingPhotos | None:
    source = parse_model(model).source
    if is_own(model) or source == UNTUNED:
        return None
    return TrainingPhotos.read(find_checkpoint(source))
