"""From a model's name to a captioner. Nothing here imports torch until a model is loaded."""

import os
from functools import cache

from qacap.caption import Captioner
from qacap.models.checkpoint import UNTUNED, Checkpoint, find_checkpoint
from qacap.models.external.python import PythonCaptioner

Model = str | os.PathLike[str]
_HUB, _PYTHON = "hf:", "py:"


def is_own(model: Model) -> bool:
    """Whether it is a user's own captioner, which has no checkpoint."""
    return isinstance(model, str) and model.startswith((_HUB, _PYTHON))


def check_model(model: Model) -> None:
    """Refuse a wrong name before any slow work."""
    if not is_own(model):
        find_checkpoint(model)


def load_captioner(model: Model) -> Captioner:
    if is_own(model):
        return _load_own(str(model))
    from qacap.models.trained import TrainedCaptioner

    return TrainedCaptioner(model)


def fingerprint_of(model: Model) -> str:
    if is_own(model) or model == UNTUNED:
        return load_captioner(model).fingerprint
    return Checkpoint.read(find_checkpoint(model)).fingerprint


@cache
def _load_own(model: str) -> Captioner:
    if model.startswith(_PYTHON):
        return PythonCaptioner(model, model.removeprefix(_PYTHON))
    from qacap.models.external.hub import HubCaptioner

    return HubCaptioner(model, model.removeprefix(_HUB))
