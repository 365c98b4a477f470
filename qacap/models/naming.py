"""What a user's name for a model means: `[NAME=]SOURCE`, and the prompt that goes with it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qacap.caption import Captioner
from qacap.errors import SettingError
from qacap.models.checkpoint import CONFIG_FILE, UNTUNED

HUB, PYTHON, API, FILE = PREFIXES = "hf:", "py:", "api:", "file:"


@dataclass(frozen=True)
class NamedModel:
    """A model with the name that tables give it."""

    name: str
    source: str | os.PathLike[str]
    prompt: str | None = None
    # A function or captioner that a Python caller gave. Its `source` only tells it from others.
    own: Any = field(default=None, compare=False)
    answers: bool = False  # whether it stands for the side of the model that takes questions

    def __str__(self) -> str:
        return self.name

    @property
    def prefix(self) -> str | None:
        """Which kind of the user's own captioner this is, or None for a checkpoint."""
        text = self.source if isinstance(self.source, str) else ""
        return next((prefix for prefix in PREFIXES if text.startswith(prefix)), None)

    @property
    def target(self) -> str:
        """The source without its prefix."""
        return os.fspath(self.source).removeprefix(self.prefix or "")

    @property
    def takes_prompt(self) -> bool:
        """A tuned checkpoint knows only the instruction that it was trained with."""
        return self.prefix in (HUB, API) or self.source == UNTUNED


Model = str | os.PathLike[str] | NamedModel | Captioner | Callable[..., Any]


def parse_model(model: Model) -> NamedModel:
    """Split `NAME=` from a model's source. Without one, the source is its name."""
    if isinstance(model, NamedModel):
        return model
    if isinstance(model, os.PathLike):
        return NamedModel(os.fspath(model), model)
    if not isinstance(model, str):
        model = model() if isinstance(model, type) else model
        name = getattr(model, "name", None) or getattr(model, "__name__", type(model).__name__)
        return NamedModel(str(name), f"{PYTHON}{name}@{id(model)}", own=model)
    name, equals, source = (part.strip() for part in model.partition("="))
    # An address, a file or a folder such as runs/lambda=0.1 can hold an equals sign too.
    if not equals or model.startswith(PREFIXES) or os.path.isfile(Path(model, CONFIG_FILE)):  # noqa: PTH113
        return NamedModel(model, model)
    if not name or not source:
        raise SettingError("Write NAME=MODEL, with something on each side of the equals sign.")
    return NamedModel(name, source)
