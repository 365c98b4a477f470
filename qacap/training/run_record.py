"""What a run leaves behind: its identity, its checkpoint and its model card."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors.torch import save

from qacap.data.photo import CaptionedPhoto
from qacap.errors import QacapError
from qacap.models.checkpoint import CARD_FILE, CONFIG_FILE, Checkpoint, CheckpointConfig
from qacap.models.network import Network
from qacap.training.recipe import Recipe


def write_checkpoint(
    recipe: Recipe, network: Network, record: dict[str, Any], output: Path
) -> None:
    config = CheckpointConfig(
        family=recipe.family, network=network.settings.model_dump(), training=record
    )
    halved = {name: value.half() for name, value in network.weights.state_dict().items()}
    Checkpoint(config, save(halved)).write(output, _model_card(output, recipe, record))


def identify_run(recipe: Recipe, photos: Sequence[CaptionedPhoto], start: str) -> str:
    """The same recipe and captions are the same run, wherever the folders have moved."""
    examples = [(each.path.name, each.captions, *filter(None, [each.context])) for each in photos]
    # Without defaults, so that a recipe key added later does not make it another run.
    parts = [recipe.choices(with_defaults=False), examples, start or None]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def finished_record(output: Path, run_id: str) -> dict[str, Any] | None:
    """This run's record if `output` holds it whole. Refuse a folder that holds something else."""
    if (output / CONFIG_FILE).exists():
        record = Checkpoint.read(output).config.training
        if record.get("run") == run_id:
            return record
        raise QacapError(f"{output} holds another checkpoint. Choose another output folder.")
    if (output / CARD_FILE).exists() and not any(output.glob("*.safetensors")):
        raise QacapError(f"{output} has its own {CARD_FILE}. Choose an empty output folder.")
    return None


def _model_card(output: Path, recipe: Recipe, record: dict[str, Any]) -> str:
    views = "original photos and a noisy twin of each" if recipe.augment else "original photos"
    if recipe.consistency != "none":
        views += f", with {recipe.consistency} consistency (lambda {recipe.consistency_weight:g})"
    if recipe.encoder or recipe.encoder_from:
        encoder = "photos and their damaged twins, in its vision encoder"
        views = f"{views}, and then on {encoder}" if recipe.epochs else encoder
    if recipe.network.get("restorer_width"):
        views += " and a feature restorer"
    sources = [f"{each['photos']} photos of `{each['folder']}`" for each in record["data"]]
    if start := record["started_from"]:
        sources.append(f"starting from `{start['model']}`")
    if donor := record["encoder_from"]:
        sources.append(f"with the encoder of `{donor['model']}`")
    data = ", ".join(sources)
    return (
        f"# {output.resolve().name}\n\n"
        f"A qacap captioner of the `{recipe.family}` family, trained on {views}.\n\n"
        f"- Data: {data}; {record['captions']} captions.\n"
        f"- Training: {record['steps']} steps, seed {recipe.seed}; see `{CONFIG_FILE}`.\n"
        "- Its captions can be wrong, and its confidences are raw until `qacap calibrate` is run.\n"
    )
