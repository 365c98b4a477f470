"""Loading a model through transformers, or saying in one line why that cannot be done."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download

from qacap.errors import QacapError
from qacap.models.runtime.precision import Runtime

_OWN_CODE = "it needs code from its own repository, which qacap does not run"
# A few unused tensors, such as a pooler's, are often left out of a published model.
_MOST_MISSING_SHARE = 0.1


@dataclass(frozen=True)
class HubSource:
    """A repository at a revision, or a folder."""

    repo: str
    revision: str = "main"

    def load(self, kind: Any, **options: Any) -> Any:
        """Call `from_pretrained` on a class of transformers, running no code of the repository."""
        return kind.from_pretrained(
            self.repo, revision=self.revision, trust_remote_code=False, **options
        )


def pinned(source: HubSource) -> HubSource:
    """Name the same model in a way that lasts: by its commit, or by its folder's whole path."""
    if (folder := Path(source.repo).expanduser()).is_dir():
        return HubSource(str(folder.resolve()))
    config = hf_hub_download(source.repo, "config.json", revision=source.revision)
    return HubSource(source.repo, Path(config).parent.name)  # the cache names it after its commit


def load_config(source: HubSource) -> Any:
    """Read a model's config, and refuse a model that cannot caption before more is downloaded."""
    from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING, AutoConfig

    if (source.repo.startswith(".") or Path(source.repo).anchor) and not Path(source.repo).is_dir():
        raise QacapError(f"there is no folder {source.repo}.")
    try:
        config = source.load(AutoConfig)
    except ValueError as error:
        if "trust_remote_code" in str(error):
            raise QacapError(f"{_OWN_CODE}. Wrap it in a py: captioner.") from None
        raise
    if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise QacapError(f"it is a {config.model_type} model, which does not describe images.")
    return config


def load_weights(source: HubSource, runtime: Runtime) -> Any:
    """Load a frozen model. Missing weights would be filled in at random, so they are refused."""
    from transformers import AutoModelForImageTextToText

    with quiet_loading():
        model, report = source.load(
            AutoModelForImageTextToText, dtype=runtime.dtype, output_loading_info=True
        )
    missing, expected = len(report["missing_keys"]), len(model.state_dict())
    if missing > _MOST_MISSING_SHARE * expected:
        raise QacapError(
            f"it lacks {missing} of the {expected} tensors of transformers' own "
            f"{model.config.model_type} model. Use a copy that was converted for transformers."
        )
    return model.to(runtime.device).requires_grad_(False)


def hash_weights(model: torch.nn.Module, prompt: str | None = None) -> str:
    """Hash a model's weights, alike in every precision, with any prompt that the user chose."""
    digest = hashlib.sha256()
    for weight in model.parameters():
        digest.update(weight.detach().bfloat16().cpu().flatten().view(torch.uint8).numpy().data)
    if prompt is not None:
        digest.update(f"prompt:{prompt}".encode(errors="replace"))
    return digest.hexdigest()


@contextmanager
def explained(opening: str) -> Iterator[None]:
    """Turn any failure into one line that starts with `opening`."""
    try:
        yield
    # A wrong name, no network, a missing library and a wrong prompt share no error class.
    except Exception as error:
        lines = str(error).strip().splitlines() or [type(error).__name__]
        raise QacapError(f"{opening}: {lines[0]}") from error


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide transformers' bar for reading weights from disk. Downloads still show theirs."""
    from transformers.utils.logging import set_tqdm_hook

    before = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(before)
