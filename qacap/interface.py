"""The functions of the Python interface. Each imports what it needs only when it is called."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qacap.caption import Captioner
from qacap.photos.noise import load_noise

if TYPE_CHECKING:
    from qacap.evaluation.results import Task

_Path = str | os.PathLike[str]
_Noise = str | Callable[..., Any]
_Model = _Path | Captioner | Callable[..., Any]


class Rows(list[dict[str, Any]]):
    """A list with a dictionary for each caption. `scores` has one for each overall figure."""

    def __init__(
        self, rows: Iterable[dict[str, Any]], scores: list[dict[str, Any]], warnings: list[str]
    ) -> None:
        super().__init__(rows)
        self.scores, self.warnings = scores, warnings


def load(model: _Model, *, prompt: str | None = None) -> Captioner:
    """Load a model by any name that the commands take, or wrap a function from a photo to text."""
    from qacap.engine import System
    from qacap.models.loading import parse_models

    return System(model if prompt is None else parse_models([model], prompt)[0]).load()


def evaluate(
    models: _Model | Sequence[_Model] | Mapping[str, _Model],
    data: _Path,
    *,
    task: "Task" = "captions",
    split: str | None = None,
    noise: _Noise | Sequence[_Noise] = "none",
    severity: float | Sequence[float] | None = None,
    seed: int = 0,
    limit: int | None = None,
    prompt: str | None = None,
    without: str | Sequence[str] = (),
    meteor: bool = False,
    spice: bool = False,
    cache: bool = True,
    output: _Path | None = None,
    submission: _Path | None = None,
) -> Rows:
    """Do what `qacap evaluate` does, and return a row for each photo, noise and system.

    `models` is one model, a list of them, or a dictionary that gives each its name in tables.
    """
    from dataclasses import replace

    from qacap.engine import System
    from qacap.evaluation.evaluate import EvaluationRequest
    from qacap.models.naming import NamedModel, parse_model

    def named(model: _Model) -> NamedModel:
        # What `load` returned would otherwise be calibrated twice.
        return parse_model(model.model if isinstance(model, System) else model)

    if isinstance(models, Mapping):
        chosen = [replace(named(model), name=str(name)) for name, model in models.items()]
    else:
        chosen = list(map(named, _listed(models)))
    outcome = EvaluationRequest(
        models=chosen,
        data=Path(data),
        task=task,
        split=split,
        kinds=[load_noise(each) for each in ([noise] if callable(noise) else _listed(noise))],
        severities=_listed(severity),
        seed=seed,
        limit=limit,
        prompt=prompt,
        without=_listed(without),
        meteor=meteor,
        spice=spice,
        cache=cache,
        output=Path(output) if output else None,
        submission=Path(submission) if submission else None,
    ).run()
    results = outcome.results
    warnings = [*results.warnings, *filter(None, [results.note])]
    warnings += [f"{name} could not be read, and is left out." for name in results.unreadable]
    return Rows((row.as_dict() for row in outcome.rows), results.as_records(), warnings)


def score(
    references: _Path,
    predictions: _Path,
    *,
    task: "Task" = "captions",
    baseline: _Path | None = None,
    meteor: bool = False,
    spice: bool = False,
) -> Rows:
    """Do what `qacap score` does, and return a row for each image and system."""
    from qacap.evaluation.scoring import score_file

    other = os.fspath(baseline) if baseline else None
    scored = score_file(Path(references), os.fspath(predictions), other, meteor, spice, task)
    scores = [record for each in scored for record in each.as_records()]
    warnings = dict.fromkeys(warning for each in scored for warning in each.figures["warnings"])
    return Rows((row for each in scored for row in each.rows), scores, list(warnings))


def table(
    results: _Path,
    output: _Path | None = None,
    *,
    systems: str | Sequence[str] = (),
    scores: str | Sequence[str] = (),
    groups: str | Sequence[str] = (),
    label: str | None = None,
) -> str:
    """Do what `qacap table` does, and return the table as text."""
    from qacap.evaluation.for_paper import paper_table

    chosen = {"systems": _listed(systems), "scores": _listed(scores), "groups": _listed(groups)}
    return paper_table(Path(results), Path(output) if output else None, label, **chosen).as_text()


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
