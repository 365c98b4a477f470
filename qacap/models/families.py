"""The families that a recipe or checkpoint can name."""

from collections.abc import Callable
from typing import Any

from qacap.errors import SettingError
from qacap.models.network import Network
from qacap.models.runtime import Runtime
from qacap.models.smolvlm.network import SmolVlmNetwork

FAMILIES: dict[str, Callable[[dict[str, Any], Runtime], Network]] = {"smolvlm": SmolVlmNetwork}


def build_network(family: str, settings: dict[str, Any], training: bool = False) -> Network:
    if family not in FAMILIES:
        raise SettingError(f"Unknown family {family!r}. Choose from: {', '.join(FAMILIES)}.")
    return FAMILIES[family](settings, Runtime.best(training))
