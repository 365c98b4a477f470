"""One run, from a recipe and data folders to a checkpoint."""

import hashlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from qacap.data import read_split
from qacap.data.photo import CaptionedPhoto
from qacap.errors import QacapError, SettingError
from qacap.models.checkpoint import CARD_FILE, CONFIG_FILE, Checkpoint, CheckpointConfig
from qacap.models.families.registry import find_family
from qacap.models.network import Network
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import TrainedCaptioner
from qacap.training.loop import Trainer, count_steps, training_noises
from qacap.training.process_group import ProcessGroup
from qacap.training.recipe import Recipe
from qacap.training.restoration import fit_restorer

log = logging.getLogger(__name__)


def train(recipe: Recipe, output: Path) -> int:
    """Train, or resume, into `output`. Return how many photos could not be read."""
    if not recipe.data:
        raise SettingError("No data: give --data DIR, or set data in the recipe.")
    processes = ProcessGroup()
    listed = [read_split(folder, "train", recipe.max_photos) for folder in recipe.data]
    photos = [photo for folder in listed for photo in folder]
    start = TrainedCaptioner(recipe.start_from) if recipe.start_from else None
    run_id = _run_id(recipe, photos, start)
    if finished := _finished_record(output, run_id):
        log.info("%s is already finished.", output)
        return int(finished["unreadable_photos"])
    output.mkdir(parents=True, exist_ok=True)

    network = _new_network(recipe, photos, start)
    trainer = Trainer(recipe, network, processes, output, run_id)
    paths, views = (
        processes.share([photo.path for photo in photos]),
        [None, *training_noises(recipe)],
    )
    unreadable = set(
        processes.gather(trainer.features.fill(paths, views, quiet=not processes.leads))
    )
    readable = [photo for photo in photos if photo.path not in unreadable]
    if not readable:
        raise QacapError(f"None of the {len(photos)} training photos could be read.")
    last_loss = trainer.fit(readable)

    record = {
        "run": run_id,
        "recipe": recipe.choices(),
        "started_from": start and {"model": Path(start.name).name, "hash": start.fingerprint},
        "data": [
            {"folder": folder.resolve().name, "photos": len(taken)}
            for folder, taken in zip(recipe.data, listed, strict=True)
        ],
        "unreadable_photos": len(photos) - len(readable),
        "captions": sum(len(photo.captions) for photo in readable),
        "steps": count_steps(recipe, len(readable)),
        "processes": processes.size,
        "last_loss": last_loss,
    }
    if processes.leads:
        if network.restorer:
            trainer.progress.save(count_steps(recipe, len(readable)))
            fit_restorer(recipe, network.restorer, trainer.features, [p.path for p in readable])
        _write_checkpoint(recipe, network, record, output)
        trainer.progress.file.unlink(missing_ok=True)
    return len(photos) - len(readable)


def _new_network(
    recipe: Recipe, photos: Sequence[CaptionedPhoto], start: TrainedCaptioner | None
) -> Network:
    family, settings = find_family(recipe.family), recipe.network
    if start:
        if start.config.family != recipe.family:
            raise SettingError(f"{start.name} is of the {start.config.family} family. Set family.")
        settings = start.config.network | settings
    captions = (caption for photo in photos for caption in photo.captions)
    torch.manual_seed(recipe.seed)
    network = family(family.settings_for(settings, captions), Runtime.best(training=True))
    if start:
        _inherit(network, start)
    return network


def _inherit(network: Network, start: TrainedCaptioner) -> None:
    """Copy the weights. A vocabulary that has grown keeps fresh rows for its new words."""
    new, old = network.weights.state_dict(), start.network.weights.state_dict()
    if not all(key in new and _fits(rows, new[key]) for key, rows in old.items()):
        raise SettingError(f"The recipe's network has another shape than {start.name}.")
    for key, rows in old.items():
        new[key][: len(rows)] = rows


def _fits(rows: torch.Tensor, room: torch.Tensor) -> bool:
    return len(rows) <= len(room) and rows.shape[1:] == room.shape[1:]


def _write_checkpoint(
    recipe: Recipe, network: Network, record: dict[str, Any], output: Path
) -> None:
    config = CheckpointConfig(
        family=recipe.family, network=network.settings.model_dump(), training=record
    )
    halved = {name: value.half() for name, value in network.weights.state_dict().items()}
    Checkpoint(config, save(halved)).write(output, _model_card(output, recipe, record))


def _run_id(
    recipe: Recipe, photos: Sequence[CaptionedPhoto], start: TrainedCaptioner | None
) -> str:
    """The same recipe and captions are the same run, wherever the folders have moved."""
    examples = [(each.path.name, each.captions, *filter(None, [each.context])) for each in photos]
    # Without defaults, so that a recipe key added later does not make it another run.
    parts = [recipe.choices(with_defaults=False), examples, start and start.fingerprint]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _finished_record(output: Path, run_id: str) -> dict[str, Any] | None:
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
    if recipe.network.get("restorer_width"):
        views += " and a feature restorer"
    data = ", ".join(f"{each['photos']} photos of `{each['folder']}`" for each in record["data"])
    if record["started_from"]:
        data += f", starting from `{record['started_from']['model']}`"
    return (
        f"# {output.resolve().name}\n\n"
        f"A qacap captioner of the `{recipe.family}` family, trained on {views}.\n\n"
        f"- Data: {data}; {record['captions']} captions.\n"
        f"- Training: {record['steps']} steps, seed {recipe.seed}; see `{CONFIG_FILE}`.\n"
        "- Its captions can be wrong, and its confidences are raw until `qacap calibrate` is run.\n"
    )
