"""A checkpoint is a folder: `config.json`, `weights.safetensors` and a model card."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qacap.errors import QacapError, SettingError
from qacap.files import read_versioned, write_atomically
from qacap.settings import Settings

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.safetensors"
CARD_FILE = "README.md"
DEFAULT_PAIR = ("baseline", "dualnet")
# A model takes questions if this folder inside its own holds a checkpoint of that family.
QUESTIONS_FOLDER, QUESTIONS_FAMILY = "questions", "smolvlm-questions"
CONTEXT_MODEL = "context"
# The default pair's base model, with no adapter.
UNTUNED = "base"
_SHIPPED = Path(__file__).parents[1] / "checkpoints"


class CheckpointConfig(Settings):
    """The content of `config.json`."""

    format_version: int = FORMAT_VERSION
    family: str
    network: dict[str, Any]
    # A record of the recipe, data and seed. Loading does not depend on it.
    training: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """A trained model's config, and its weights as the bytes of their file."""

    config: CheckpointConfig
    weights: bytes

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        config = read_config(folder)
        try:
            weights = (folder / WEIGHTS_FILE).read_bytes()
        except OSError as error:
            raise QacapError(f"Cannot read {error.filename}: {error.strerror}.") from None
        return cls(config, weights)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.weights).hexdigest()

    def untuned_fingerprint(self, prompt: str | None) -> str:
        """The fingerprint of the base model under this checkpoint."""
        identity = self.config.network["revision"] + (prompt or "")
        return hashlib.sha256(identity.encode()).hexdigest()

    def write(self, folder: Path, card: str) -> None:
        write_atomically(folder / WEIGHTS_FILE, self.weights)
        write_atomically(folder / CARD_FILE, card.encode())
        # Last, because a folder with a config counts as finished.
        config = self.config.model_dump_json(indent=2) + "\n"
        write_atomically(folder / CONFIG_FILE, config.encode())


def read_config(folder: Path) -> CheckpointConfig:
    file = folder / CONFIG_FILE
    return CheckpointConfig.parse(read_versioned(file, "checkpoint", FORMAT_VERSION), file)


def shipped_models() -> list[str]:
    """List the names of the models that come with qacap."""
    return sorted([UNTUNED, *(config.parent.name for config in _SHIPPED.glob(f"*/{CONFIG_FILE}"))])


def find_checkpoint(model: str | os.PathLike[str]) -> Path:
    """A shipped name wins over a folder of that name, which `./name` reaches."""
    shipped = shipped_models()
    if model in shipped:
        return _SHIPPED / (DEFAULT_PAIR[0] if model == UNTUNED else model)
    if (Path(model) / CONFIG_FILE).is_file():
        return Path(model)
    raise SettingError(
        f"Unknown model {os.fspath(model)!r}. Choose from {', '.join(shipped)}, "
        f"or give a checkpoint folder that holds {CONFIG_FILE}."
    )
