"""Checking settings that people write by hand: in files, in forms and on the command line."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from qacap.errors import SettingError

# By pydantic's name for the fault, or else by the first word of that name.
_COMPLAINTS = {
    "missing": "is missing",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "string_too_long": "must have at most {max_length} characters",
    "string_too_short": "is empty or too short",
    "string_pattern_mismatch": "is not in the right form",
    "too_long": "can have at most {max_length} entries",
    "too_short": "needs {min_length} or more entries",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "int": "must be a whole number",
    **dict.fromkeys(("float", "finite"), "must be a number"),
    "bool": "must be true or false",
    **dict.fromkeys(("string", "path"), "must be text"),
    **dict.fromkeys(("list", "tuple", "set", "frozen"), "must be a list"),
    **dict.fromkeys(("dict", "model", "dataclass"), "must be a group of named values"),
}


class InvalidSettingError(SettingError):
    """`setting` is the first that is at fault, so that a form can point at its field."""

    def __init__(self, message: str, setting: str) -> None:
        super().__init__(message)
        self.setting = setting


class Settings(BaseModel):
    """Checked, unchangeable values from a user, whose faults are named in plain words."""

    # A misspelt key must not fall back on its default in silence.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        """A file's settings are named by their keys, and a form's or a command's in words."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = error.errors()
            sentences = dict.fromkeys(_sentence(each, isinstance(source, Path)) for each in faults)
            first = "".join(map(str, faults[0]["loc"][:1]))
            raise InvalidSettingError(f"{source}: {'; '.join(sentences)}.", first) from None


def choose(kind: str, names: Sequence[str], offered: Sequence[str]) -> list[str]:
    """The names, each once, or all that are offered if none is given. Any other is refused."""
    if unknown := [name for name in names if name not in offered]:
        raise SettingError(f"There is no {kind} {unknown[0]!r}. Choose from: {', '.join(offered)}.")
    return list(dict.fromkeys(names or offered))


def complaint(fault: Mapping[str, Any]) -> str:
    """What one of pydantic's errors says of a value, such as "must be at most 1,000"."""
    if (kind := fault["type"]) == "value_error":
        return str(fault["ctx"]["error"])
    words = _COMPLAINTS.get(kind) or _COMPLAINTS.get(kind.partition("_")[0], "is not allowed")
    return words.format_map({name: _limit(each) for name, each in fault.get("ctx", {}).items()})


def _sentence(fault: Mapping[str, Any], in_file: bool) -> str:
    # Entries are counted from 1, as the writer of a file counts them.
    place = ".".join(str(each + 1 if isinstance(each, int) else each) for each in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{place}: unknown setting"
    name = place if in_file else place.replace("_", " ")
    if fault["type"] == "value_error":
        return ": ".join(filter(None, [name, complaint(fault)]))
    return f"{name or 'it'} {complaint(fault)}"


def _limit(value: object) -> str:
    return f"{value:,}".removesuffix(".0") if isinstance(value, int | float) else str(value)
