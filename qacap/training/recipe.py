"""A recipe: the small TOML file that says how to train."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from qacap.errors import SettingError
from qacap.models.checkpoint import shipped_models
from qacap.photos.noise import KINDS, is_own_noise, load_noise
from qacap.settings import Settings

Consistency = Literal["none", "latent", "logit", "label", "distillation"]
_MODELS = ("start_from", "encoder_from")


class EncoderPhase(Settings):
    """One `[[encoder]]` table: steps that train the vision encoder's adapter, and nothing else."""

    steps: int = Field(ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-3, gt=0)
    # These two losses pass through the language model, for the photos that have captions.
    caption_weight: float = Field(0, ge=0)
    consistency: Consistency = "none"
    consistency_weight: float = Field(1, ge=0)


class Recipe(Settings):
    """How to train: `epochs` on captions, and then each phase of `encoder` in turn."""

    format_version: Literal[1] = 1
    family: str = "smolvlm"
    augment: bool = False
    noise: str = "random"
    consistency: Consistency = "none"
    consistency_weight: float = Field(1, ge=0)
    noisy_views: int = Field(1, ge=1)
    restorer_views: int = Field(1, ge=1)
    max_photos: int | None = Field(None, ge=1)
    epochs: int = Field(1, ge=0)
    batch_size: int = Field(4, ge=1)
    learning_rate: float = Field(5e-4, gt=0)
    # The last `late_epochs` of `epochs` are a second phase, at their own learning rate.
    late_epochs: int = Field(0, ge=0)
    late_learning_rate: float = Field(2e-5, gt=0)
    seed: int = Field(0, ge=0, lt=2**31)
    data: list[Path] = Field(default_factory=list)
    start_from: str | None = None
    # A model whose adapted vision encoder is put before the language side of `start_from`.
    encoder_from: str | None = None
    # For photos with no page around them: one caption of each stands in for its context.
    captions_as_context: bool = False
    network: dict[str, Any] = Field(default_factory=dict)
    encoder: list[EncoderPhase] = Field(default_factory=list, max_length=8)

    def choices(self, with_defaults: bool = True) -> dict[str, Any]:
        """All but the folders, which differ between machines."""
        folders = {"data", *_MODELS}
        return self.model_dump(exclude=folders, exclude_defaults=not with_defaults)

    @field_validator("family", "noise", "consistency", mode="before")
    @classmethod
    def _in_any_case(cls, name: Any) -> Any:
        return name.strip().lower() if isinstance(name, str) and not is_own_noise(name) else name

    @field_validator("data", "encoder", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | dict) else given

    @model_validator(mode="after")
    def _choices_agree(self) -> Self:
        if self.consistency != "none" and not self.augment:
            raise ValueError("a consistency loss needs augment = true")
        if self.noise not in KINDS and not is_own_noise(self.noise):
            raise ValueError(f"noise must be one of {', '.join(KINDS)}, or py:FILE.py:NAME")
        if self.encoder_from and (self.epochs or not self.start_from):
            raise ValueError("encoder_from needs start_from, and epochs = 0")
        if not (self.epochs or self.encoder or self.encoder_from):
            raise ValueError("epochs: must be greater than or equal to 1, or add [[encoder]]")
        if self.late_epochs and self.late_epochs >= self.epochs:
            raise ValueError("late_epochs must be fewer than epochs")
        return self


def read_recipe(file: Path) -> Recipe:
    """Read a recipe. The folders that it names are relative to the file."""
    try:
        values = _plain_keys(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SettingError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingError(f"{file} is not valid TOML: {error}.") from None
    recipe = Recipe.parse(values, file)
    load_noise(recipe.noise, file.parent)
    folders = [file.parent / folder.expanduser() for folder in recipe.data]
    models = {
        key: str(file.parent / Path(model).expanduser())
        for key in _MODELS
        if (model := getattr(recipe, key)) and model not in shipped_models()
    }
    return recipe.model_copy(update={"data": folders, **models})


def _plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Read `Learning-Rate` as `learning_rate`."""
    plain = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name in plain:
            raise SettingError(f"The recipe's {name} is set twice.")
        plain[name] = _plain_value(value)
    return plain


def _plain_value(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain_value, value))
    return _plain_keys(value) if isinstance(value, dict) else value
