"""Checking settings that people write by hand, in recipes and checkpoints."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from qacap.errors import SettingError


class Settings(BaseModel):
    """Checked, unchangeable values from a user's file, whose faults are named in plain words."""

    # A misspelt key must not fall back on its default in silence.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = [
                ": ".join([*map(str, problem["loc"]), _reason(problem["type"], problem["msg"])])
                for problem in error.errors()
            ]
            raise SettingError(f"{source}: {'; '.join(problems)}.") from None


def _reason(kind: str, message: str) -> str:
    if kind == "extra_forbidden":
        return "unknown setting"
    return message.removeprefix("Value error, ")
