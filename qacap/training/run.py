"""One run, from a recipe and data folders to a checkpoint."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto
from qacap.errors import PhotoError, QacapError, SettingError
from qacap.models.checkpoint import CARD_FILE, CONFIG_FILE, Checkpoint, CheckpointConfig
from qacap.models.families import build_network
from qacap.training.features import FeatureCache
from qacap.training.loop import Trainer, count_steps, training_noises
from qacap.training.recipe import Recipe

log = logging.getLogger(__name__)


def train(recipe: Recipe, output: Path) -> int:
    """Train, or resume, into `output`. Return how many photos could not be read."""
    if not recipe.data:
        raise SettingError("No data: give --data DIR, or set data in the recipe.")
    listed = [read_split(folder, "train", recipe.max_photos) for folder in recipe.data]
    photos = [photo for folder in listed for photo in folder]
    choices = recipe.model_dump(exclude={"data"})
    run_id = _run_id(choices, photos)
    if _is_finished(output, run_id):
        log.info("This run is already finished.")
        return 0
    output.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(recipe.seed)
    network = build_network(recipe.family, recipe.network, training=True)
    features = FeatureCache(network)
    trainer = Trainer(recipe, network, features, output, run_id)
    readable = _cache_features(recipe, features, photos)
    trainer.fit(readable)

    record = {
        "run": run_id,
        "recipe": choices,
        "data": [
            {"folder": folder.resolve().name, "photos": len(taken)}
            for folder, taken in zip(recipe.data, listed, strict=True)
        ],
        "unreadable_photos": len(photos) - len(readable),
        "captions": sum(len(photo.captions) for photo in readable),
        "steps": count_steps(recipe, len(readable)),
    }
    config = CheckpointConfig(
        family=recipe.family, network=network.settings.model_dump(), training=record
    )
    halved = {
        name: value.half() if value.is_floating_point() else value
        for name, value in network.weights.state_dict().items()
    }
    Checkpoint(config, save(halved)).write(output, _model_card(output, recipe, record))
    trainer.progress.file.unlink(missing_ok=True)
    return len(photos) - len(readable)


def _run_id(choices: dict[str, Any], photos: Sequence[CaptionedPhoto]) -> str:
    """The same recipe and captions are the same run, wherever the folders have moved."""
    examples = [(photo.path.name, photo.captions) for photo in photos]
    return hashlib.sha256(json.dumps([choices, examples], sort_keys=True).encode()).hexdigest()


def _is_finished(output: Path, run_id: str) -> bool:
    if (output / CONFIG_FILE).exists():
        if Checkpoint.read(output).config.training.get("run") == run_id:
            return True
        raise QacapError(f"{output} holds another checkpoint. Choose another output folder.")
    if (output / CARD_FILE).exists() and not any(output.glob("*.safetensors")):
        raise QacapError(f"{output} has its own {CARD_FILE}. Choose an empty output folder.")
    return False


def _cache_features(
    recipe: Recipe, features: FeatureCache, photos: Sequence[CaptionedPhoto]
) -> list[CaptionedPhoto]:
    readable = []
    with logging_redirect_tqdm([logging.getLogger("qacap")]):
        for photo in tqdm(photos, "Features", unit="photo"):
            try:
                for noise in (None, *training_noises(recipe)):
                    features.get(photo.path, noise)
            except PhotoError as error:
                log.warning("%s: %s", photo.path, error)
            else:
                readable.append(photo)
    if not readable:
        raise QacapError(f"None of the {len(photos)} training photos could be read.")
    return readable


def _model_card(output: Path, recipe: Recipe, record: dict[str, Any]) -> str:
    views = "original photos and a noisy twin of each" if recipe.augment else "original photos"
    if recipe.consistency != "none":
        views += f", with {recipe.consistency} consistency (lambda {recipe.consistency_weight:g})"
    data = ", ".join(f"{each['photos']} photos of `{each['folder']}`" for each in record["data"])
    return (
        f"# {output.resolve().name}\n\n"
        f"A qacap captioner of the `{recipe.family}` family, trained on {views}.\n\n"
        f"- Data: {data}; {record['captions']} captions.\n"
        f"- Training: {record['steps']} steps, seed {recipe.seed}; see `{CONFIG_FILE}`.\n"
        "- Its captions can be wrong, and its confidences are not calibrated.\n"
    )
