"""From an evaluation's findings to its rows."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from qacap.evaluation.assessment import Assessment
from qacap.evaluation.photo_set import EvaluatedPhoto
from qacap.evaluation.rightness import RIGHT_FROM
from qacap.evaluation.rows import NO_NOISE, PhotoRow
from qacap.evaluation.slicing import (
    SystemRuns,
)
from qacap.metrics.inventions import marked_words, phrases
from qacap.models.loading import Model, is_own
from qacap.photos.noise import Noise
from qacap.safety.flaws import likely

Systems = Mapping[str, Sequence[Model]]
# Under each noise, each model's assessed caption of each photo.
Assessed = Mapping[Noise | None, Mapping[str, Sequence[Assessment]]]


def make_rows(
    data: Path,
    systems: Systems,
    assessed: Assessed,
    runs: Mapping[Noise | None, SystemRuns],
    photos: Sequence[EvaluatedPhoto],
    readings: Mapping[Path, Sequence[str]],
) -> Iterator[PhotoRow]:
    """A row for each photo, noise and model. `readings` has the text of any photo that was read."""
    for at, photo in enumerate(photos):
        of_photo = {
            "image": photo.name_in(data),
            "image_id": photo.image_id,
            "uncaptionable": photo.is_uncaptionable,
            "references": photo.captions,
            "reading": readings.get(photo.path, ()),
            "context": photo.context,
        }
        for noise, of_systems in runs.items():
            for system, models in systems.items():
                for model, run in zip(models, of_systems[system], strict=True):
                    found = assessed[noise][str(model)][at]
                    cider = run.measurements.cider_of_each[at] if photo.captions else None
                    # People's votes are on the photo as it was taken.
                    is_voted = photo.flaws is not None and noise is None
                    flaws = photo.flaws if is_voted else likely(found.caption.flaws)
                    yield _row(
                        found,
                        noise,
                        **of_photo,
                        system=system,
                        model=shown_name(model),
                        cider=_short(cider),
                        flaws=sorted(flaws or ()),
                    )


def _row(found: Assessment, noise: Noise | None, **known: Any) -> PhotoRow:
    caption, objects, names = found.caption, found.objects, found.names
    return PhotoRow(
        **known,
        noise=noise.kind if noise else NO_NOISE,
        severity=noise.severity if noise else None,
        seed=noise.seed if noise else None,
        caption=storable(caption.text),
        notice=caption.notice,
        confidence=_short(caption.confidence),
        raw_confidence=_short(caption.raw_confidence),
        verdict=caption.verdict,
        closeness=_short(found.closeness),
        right=None if found.closeness is None else found.closeness >= RIGHT_FROM,
        photo_match=_short(found.photo_match),
        invented_objects=None if objects is None else phrases(caption.text, objects),
        invented_names=None if names is None else phrases(caption.text, names),
        marks=marked_words([*(objects or ()), *(names or ())]),
    )


def shown_name(model: Model) -> str:
    """Without the folders above a checkpoint, which mean nothing on another machine."""
    return str(model) if is_own(model) else Path(str(model)).name


def _short(figure: float | None) -> float | None:
    return None if figure is None else round(float(figure), 4)


def storable(text: str) -> str:
    """Without half characters, which JSON cannot store."""
    return text.encode(errors="replace").decode()
