"""Reasons to doubt an evaluation's figures, which are printed and kept with its results."""

from collections.abc import Iterator, Mapping, Sequence

from qacap.caption import Caption, Captioner
from qacap.errors import QacapError, SettingError
from qacap.evaluation.photo_set import EvaluatedPhoto, SplitChoice
from qacap.metrics.answers import length_warning
from qacap.models.external.file import NOT_IN_FILE, FileCaptioner
from qacap.photos.noise import Noise
from qacap.pipeline import Checker

NO_REFERENCES = (
    "These photos have no reference captions, so there is no CIDEr and no count of invented "
    "objects. A captions.csv with the columns image and caption would give them."
)


def calibration_cautions(
    checkers: Mapping[str, Checker], data: str, split: SplitChoice
) -> Iterator[str]:
    """A calibration records the names of the data sets on whose dev splits it was fitted."""
    fitted = [
        model
        for model, checker in checkers.items()
        if checker.calibration and data in checker.calibration.data and split in ("dev", "all")
    ]
    if fitted:
        yield (
            f"The calibration of {', '.join(fitted)} was fitted on the dev photos of {data}, which "
            "are scored here. Its confidences look better here than they will on new photos."
        )


def noise_cautions(
    captioners: Mapping[str, Captioner], noises: Sequence[Noise | None]
) -> Iterator[str]:
    """A file with one caption for each photo can stand for only one noise."""
    for name, each in captioners.items():
        if isinstance(each, FileCaptioner) and not each.names_noise and any(noises):
            if len(noises) > 1:
                raise SettingError(
                    f"{each.file} does not say which noise each caption is for. Add a column "
                    "called noise, or evaluate one noise at a time."
                )
            yield f"{name} names no noise, so its captions are taken to be of the noisy photos."


def caption_cautions(
    model: str, captions: Sequence[Caption], photos: Sequence[EvaluatedPhoto], noise: Noise | None
) -> Iterator[str]:
    """Captions that a file lacks, and captions far longer than the references."""
    if missing := [p for p, c in zip(photos, captions, strict=True) if c is NOT_IN_FILE]:
        which = f"photos under {noise.kind} noise" if noise else "photos"
        lack = f"{model} has no caption for {len(missing):,} of the {len(photos):,} {which}"
        if len(missing) == len(photos):
            raise QacapError(f"{lack}, such as {missing[0].path.name}. Is it for other photos?")
        yield f"{lack}, such as {missing[0].path.name}. Each counts as no answer."
    texts = [c.text for photo, c in zip(photos, captions, strict=True) if photo.captions]
    references = [photo.captions for photo in photos if photo.captions]
    if references and (warning := length_warning(model, texts, references)):
        yield warning
