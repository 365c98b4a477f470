"""From a model's name to a captioner. Nothing here imports torch until a model is loaded."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import cast

from qacap.caption import Captioner
from qacap.data.caption_file import split_system
from qacap.errors import SettingError
from qacap.files import warn_once
from qacap.models.checkpoint import (
    CONFIG_FILE,
    DEFAULT_PAIR,
    QUESTIONS_FAMILY,
    QUESTIONS_FOLDER,
    UNTUNED,
    Checkpoint,
    find_checkpoint,
    read_config,
)
from qacap.models.external.api import ApiCaptioner, Endpoint, check_keys
from qacap.models.external.file import FileCaptioner, systems_in
from qacap.models.external.python import PythonCaptioner
from qacap.models.naming import API, FILE, HUB, PYTHON, Model, NamedModel, parse_model

__all__ = [
    "Model",
    "check_model",
    "check_task",
    "endpoint_hosts",
    "fingerprint_of",
    "for_questions",
    "is_own",
    "load_captioner",
    "parse_live_model",
    "parse_models",
    "takes_questions",
]

log = logging.getLogger(__name__)


def is_own(model: Model) -> bool:
    """Whether it is a user's own captioner, which has no checkpoint."""
    return parse_model(model).prefix is not None


def for_questions(model: Model) -> NamedModel:
    """The side of a model that takes questions, under the same name."""
    named = parse_model(model)
    if named.prefix or named.answers:
        if named.prompt:
            log.warning("The prompt is for captions, so %s is asked without it.", named)
        check_task(named := replace(named, answers=True, prompt=None))
        return named
    folder = find_checkpoint(named.source)
    for each in () if named.source == UNTUNED else (folder / QUESTIONS_FOLDER, folder):
        if (each / CONFIG_FILE).exists() and read_config(each).family == QUESTIONS_FAMILY:
            return replace(named, source=each, answers=True)
    raise SettingError(
        f"{named} cannot take questions. {' and '.join(DEFAULT_PAIR)} can, and so can "
        f"{API}, {HUB}, {PYTHON} and {FILE} systems."
    )


def takes_questions(model: Model) -> bool:
    """Whether it can be asked."""
    try:
        return for_questions(model).answers
    except SettingError:
        return False


def check_task(model: NamedModel) -> None:
    """Refuse to take captions from what only answers questions, and the reverse."""
    if model.prefix == FILE:
        FileCaptioner(model.name, model.target).read.check_task(model.answers)
    elif model.prefix == PYTHON:
        cast(PythonCaptioner, load_captioner(model)).check_task(model.answers)
    elif model.prefix == HUB and model.answers:
        from qacap.models.external.hub import question_prompt

        question_prompt(model.name, model.target)
    elif model.prefix is None and not model.answers:
        family = read_config(find_checkpoint(model.source)).family
        if family == QUESTIONS_FAMILY:
            raise SettingError(
                f"{model} answers questions, and writes no captions. Use qacap ask, or add "
                "--task questions."
            )


def check_model(model: Model) -> None:
    """Refuse a wrong name, address or file of captions before any slow work."""
    named = parse_model(model)
    if named.prefix is None:
        find_checkpoint(named.source)
    elif named.prefix == API:
        Endpoint.parse(named.target)
    elif named.prefix == FILE:
        for warning in FileCaptioner(named.name, named.target).warnings:
            warn_once(split_system(named.target)[0], warning)


def parse_live_model(model: Model, prompt: str | None = None) -> NamedModel:
    """Check a model that must caption new photos, which a file of captions cannot."""
    if parse_model(model).prefix == FILE:
        raise SettingError("This command captions new photos, which a file of captions cannot do.")
    return parse_models([model], prompt)[0]


def endpoint_hosts(models: Iterable[Model]) -> list[str]:
    """The hosts to which these models send photos."""
    named = (each for each in map(parse_model, models) if each.prefix == API)
    return sorted({Endpoint.parse(each.target).host for each in named})


def parse_models(models: Iterable[Model], prompt: str | None = None) -> list[NamedModel]:
    """Check the models of one command, and give the prompt to those that take one.

    A file with several systems' captions becomes one model for each system.
    """
    named = [each for model in models for each in _each_system(parse_model(model))]
    for model in named:
        check_model(model)
    check_keys(Endpoint.parse(model.target) for model in named if model.prefix == API)
    for name, sources in Counter(model.name for model in dict.fromkeys(named)).items():
        if sources > 1:
            raise SettingError(f"Two models are called {name}. Name each with NAME= in front.")
    if prompt is None:
        return named
    if not prompt.strip():
        raise SettingError("The prompt is empty.")
    fixed = [model.name for model in named if not model.takes_prompt]
    if len(fixed) == len(named):
        raise SettingError(f"A prompt needs a model that takes one: {UNTUNED}, {HUB} or {API}.")
    if fixed:
        log.warning("The prompt is not given to %s, which cannot take one.", ", ".join(fixed))
    return [replace(model, prompt=prompt) if model.takes_prompt else model for model in named]


def load_captioner(model: Model) -> Captioner:
    """Load a model as it is, without calibration or verdicts."""
    named = parse_model(model)
    if named.own is not None:
        return PythonCaptioner(named.name, named.own)
    if named.prefix == FILE:
        return FileCaptioner(named.name, named.target)
    if named.prefix == API:
        return ApiCaptioner(named.name, Endpoint.parse(named.target), named.prompt)
    if named.prefix is not None:
        return _load_once(replace(named, answers=False))
    from qacap.models.trained import TrainedCaptioner

    captioner = TrainedCaptioner(named.source, named.prompt)
    captioner.name = named.name
    return captioner


def fingerprint_of(model: Model) -> str:
    """A hash that changes with the model's weights or prompt. Loads the model only if it must."""
    named = parse_model(model)
    if named.prefix is not None:
        return load_captioner(named).fingerprint
    checkpoint = Checkpoint.read(find_checkpoint(named.source))
    if named.source == UNTUNED:
        return checkpoint.untuned_fingerprint(named.prompt)
    return checkpoint.fingerprint


@cache
def _load_once(model: NamedModel) -> Captioner:
    if model.prefix == PYTHON:
        return PythonCaptioner(model.name, model.target)
    from qacap.models.external.hub import HubCaptioner

    return HubCaptioner(model.name, model.target, model.prompt)


def _each_system(model: NamedModel) -> Iterator[NamedModel]:
    systems = systems_in(model.target) if model.prefix == FILE else []
    if len(systems) < 2 or model.name in systems:
        yield model
        return
    for system in systems:
        name = system if model.name == model.source else f"{model.name} {system}"
        yield NamedModel(name, f"{model.source}#{system}")
