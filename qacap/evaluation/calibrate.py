"""One calibration, from a checkpoint and data folders."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from qacap.data import read_split
from qacap.errors import QacapError, SettingError
from qacap.evaluation.examples import VERDICTS_FILE, Examples
from qacap.evaluation.fitting import fit_captions, fit_words
from qacap.evaluation.trained_on import find_trained_on
from qacap.models.loading import Model, fingerprint_of
from qacap.models.runtime.tensor_cache import cache_folder
from qacap.safety.calibration import Calibration, Scale, find_calibration


def calibrate(model: Model, folders: Sequence[Path], limit: int | None) -> tuple[Calibration, int]:
    """Fit a model's calibration, and count the photos that could not be read."""
    judged = [folder for folder in folders if (folder / VERDICTS_FILE).is_file()]
    if judged and len(judged) < len(folders):
        raise SettingError(
            f"{judged[0]} holds people’s verdicts, and another folder holds reference captions. "
            "They mean different things by “right”, so give one kind."
        )
    dev = [read_split(folder, "dev", limit) for folder in folders if not judged]
    find_trained_on([model], [photo.path for photos in dev for photo in photos])
    source = Examples(model, cache_folder() / "captions")
    examples = [
        *(each for photos in dev for each in source.from_references(photos)),
        *(each for folder in judged for each in source.from_verdicts(folder / VERDICTS_FILE)),
    ]
    caption, held_out = fit_captions(examples)
    calibration = Calibration(
        weights_hash=fingerprint_of(model),
        data=[folder.resolve().name for folder in folders],
        judged_by="people" if judged else "references",
        caption=caption,
        word=_present_word_scale(model) if judged else fit_words(examples),
        held_out=held_out,
    )
    return calibration, len(source.unreadable)


def _present_word_scale(model: Model) -> Scale | None:
    """People judge whole captions, so words keep the calibration that they have."""
    with suppress(QacapError):
        if present := find_calibration(model):
            return present.word
    return None
