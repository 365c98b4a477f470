"""One run, from a recipe and data folders to a checkpoint."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from tqdm import tqdm

from qacap.context import with_print
from qacap.data import read_answered_questions, read_split
from qacap.data.photo import CaptionedPhoto
from qacap.data.training_photos import record_training_photos
from qacap.errors import PhotoError, QacapError, SettingError
from qacap.evidence.gathering import read_view
from qacap.evidence.print_hint import print_hint
from qacap.models.cache import View
from qacap.models.checkpoint import (
    CARD_FILE,
    CONFIG_FILE,
    QUESTIONS_FAMILY,
    Checkpoint,
    CheckpointConfig,
    find_checkpoint,
)
from qacap.models.families.registry import find_family
from qacap.models.network import ENCODER_SETTINGS, Network
from qacap.models.runtime.precision import Runtime
from qacap.models.trained import TrainedCaptioner
from qacap.training.encoder_loop import EncoderTrainer
from qacap.training.loop import Trainer, count_steps, training_noises
from qacap.training.recipe import Recipe
from qacap.training.restoration import fit_restorer
from qacap.training.stage import PROGRESS_FILE, ProcessGroup, Stage
from qacap.training.twins import read_encoder_photos, without_unreadable

log = logging.getLogger(__name__)


def train(recipe: Recipe, output: Path) -> int:
    """Train, or resume, into `output`. Return how many photos could not be read.

    Each stage but the last is kept as a checkpoint of its own, in a folder inside `output`.
    """
    if not recipe.data and (recipe.epochs or recipe.encoder):
        raise SettingError("No data: give --data DIR, or set data in the recipe.")
    processes = ProcessGroup()
    listed = [_read_photos(recipe, folder) for folder in recipe.data]
    photos = [photo for folder in listed for photo in folder]
    first = TrainedCaptioner(recipe.start_from) if recipe.start_from else None
    donor = TrainedCaptioner(recipe.encoder_from) if recipe.encoder_from else None
    run_id = _identify_run(recipe, photos, " ".join(m.fingerprint for m in (first, donor) if m))
    if finished := _finished_record(output, run_id):
        log.info("%s is already finished.", output)
        return int(finished["unreadable_photos"])
    output.mkdir(parents=True, exist_ok=True)

    earlier = _train_earlier_stages(recipe, output, processes)
    parents = [earlier] if earlier else [each for each in (first, donor) if each]
    network = _new_network(recipe, photos, *parents)
    outcome = _StageOutcome(photos, 0, None)
    stage = Stage(recipe, network, processes, output, run_id)
    if recipe.encoder:
        outcome = _train_encoder(stage, listed)
    elif recipe.epochs:
        outcome = _train_on_captions(stage, photos)
    record = {
        "run": run_id,
        "recipe": recipe.choices(),
        "started_from": first and _identify(first),
        "encoder_from": donor and _identify(donor),
        "data": [
            {"folder": folder.resolve().name, "photos": len(taken)}
            for folder, taken in zip(recipe.data, listed, strict=True)
        ],
        "unreadable_photos": len(photos) - len(outcome.photos),
        "captions": sum(len(photo.captions) for photo in outcome.photos),
        "steps": outcome.steps,
        "processes": processes.size,
        "last_loss": outcome.last_loss,
    }
    if processes.leads:
        paths = [photo.path for photo in outcome.photos]
        record_training_photos(output, paths, *(find_checkpoint(each.name) for each in parents))
        _write_checkpoint(recipe, network, record, output)
        (output / PROGRESS_FILE).unlink(missing_ok=True)
    return len(photos) - len(outcome.photos)


@dataclass(frozen=True)
class _StageOutcome:
    photos: Sequence[CaptionedPhoto]  # those that could be read
    steps: int
    last_loss: float | None


def _identify(model: TrainedCaptioner) -> dict[str, str]:
    return {"model": Path(model.name).name, "hash": model.fingerprint}


def _read_photos(recipe: Recipe, folder: Path) -> Sequence[CaptionedPhoto]:
    if recipe.family == QUESTIONS_FAMILY:
        asked = read_answered_questions(folder, "train", recipe.max_photos)
        return [_with_its_question(photo) for photo in tqdm(asked, "Print", delay=1)]
    if recipe.encoder:
        return read_encoder_photos(folder, recipe.max_photos)
    return read_split(folder, "train", recipe.max_photos)


def _with_its_question(photo: CaptionedPhoto) -> CaptionedPhoto:
    try:
        reading = read_view(View(photo.path, cached=True))
    except PhotoError:
        reading = None  # the photo is named, and left out, when it is encoded
    return replace(photo, context=with_print(photo.question, print_hint(reading, photo.question)))


def _train_earlier_stages(
    recipe: Recipe, output: Path, processes: ProcessGroup
) -> TrainedCaptioner | None:
    if not recipe.encoder or not (recipe.epochs or recipe.encoder[:-1]):
        return None
    earlier = recipe.model_copy(update={"encoder": recipe.encoder[:-1]})
    if not earlier.encoder:
        captioned = [each for each in recipe.data if _read_photos(recipe, each)[0].captions]
        if not captioned:
            raise SettingError("No data folder has captions. To train without, set epochs = 0.")
        earlier = earlier.model_copy(update={"data": captioned})
    folder = output / f"before-phase-{len(recipe.encoder)}"
    train(earlier, folder)
    processes.gather([])  # the others wait until the first has written it
    return TrainedCaptioner(folder)


def _train_on_captions(stage: Stage, photos: Sequence[CaptionedPhoto]) -> _StageOutcome:
    recipe, network, processes = stage.recipe, stage.network, stage.processes
    trainer = Trainer(stage)
    paths, views = [photo.path for photo in photos], [None, *training_noises(recipe)]
    failed = trainer.features.fill(processes.share(paths), views, quiet=not processes.leads)
    unreadable = set(processes.gather(failed))
    readable = [photo for photo in photos if photo.path not in unreadable]
    if not readable:
        raise QacapError(f"None of the {len(photos)} training photos could be read.")
    last_loss, steps = trainer.fit(readable), count_steps(recipe, len(readable))
    if network.restorer and processes.leads:
        trainer.progress.save(steps)
        fit_restorer(recipe, network.restorer, trainer.features, [each.path for each in readable])
    return _StageOutcome(readable, steps, last_loss)


def _train_encoder(stage: Stage, listed: Sequence[Sequence[CaptionedPhoto]]) -> _StageOutcome:
    trainer = EncoderTrainer(stage)
    folders = [readable for folder in listed if (readable := without_unreadable(folder))]
    if not folders:
        raise QacapError(f"None of the {sum(map(len, listed))} training photos could be read.")
    steps = sum(phase.steps for phase in stage.recipe.encoder)
    return _StageOutcome(list(chain.from_iterable(folders)), steps, trainer.fit(folders))


def _new_network(
    recipe: Recipe,
    photos: Sequence[CaptionedPhoto],
    start: TrainedCaptioner | None = None,
    donor: TrainedCaptioner | None = None,
) -> Network:
    family, settings = find_family(recipe.family), recipe.network
    if start:
        if start.config.family != recipe.family:
            raise SettingError(f"{start.name} is of the {start.config.family} family. Set family.")
        of_encoder = donor.config.network if donor else {}
        taken = {key: of_encoder[key] for key in ENCODER_SETTINGS if key in of_encoder}
        settings = start.config.network | taken | settings
    captions = (caption for photo in photos for caption in photo.captions)
    torch.manual_seed(recipe.seed)
    runtime = Runtime.best(training=True)
    network = family(family.settings_for(settings, captions), runtime)
    if start:
        _inherit(network, start)
    if donor:
        _take_encoder(network, donor)
    return network


def _take_encoder(network: Network, donor: TrainedCaptioner) -> None:
    own, given = network.adaptable_encoder, donor.network.adaptable_encoder
    if not (own and given):
        raise SettingError(f"{donor.name} has no adapted vision encoder to take.")
    try:
        own.weights.load_state_dict(given.weights.state_dict())
    except RuntimeError:
        raise SettingError(f"The recipe's encoder has another shape than {donor.name}.") from None


def _inherit(network: Network, start: TrainedCaptioner) -> None:
    """Copy the weights. A vocabulary that has grown keeps fresh rows for its new words."""
    new, old = network.weights.state_dict(), start.network.weights.state_dict()
    if not all(key in new and _fits(rows, new[key]) for key, rows in old.items()):
        raise SettingError(f"The recipe's network has another shape than {start.name}.")
    for key, rows in old.items():
        new[key][: len(rows)] = rows
    network.load_weights(new)


def _fits(rows: torch.Tensor, into: torch.Tensor) -> bool:
    return len(rows) <= len(into) and rows.shape[1:] == into.shape[1:]


def _write_checkpoint(
    recipe: Recipe, network: Network, record: dict[str, Any], output: Path
) -> None:
    config = CheckpointConfig(
        family=recipe.family, network=network.settings.model_dump(), training=record
    )
    halved = {name: value.half() for name, value in network.weights.state_dict().items()}
    Checkpoint(config, save(halved)).write(output, _model_card(output, recipe, record))


def _identify_run(recipe: Recipe, photos: Sequence[CaptionedPhoto], start: str) -> str:
    """The same recipe and captions are the same run, wherever the folders have moved."""
    examples = [(each.path.name, each.captions, *filter(None, [each.context])) for each in photos]
    # Without defaults, so that a recipe key added later does not make it another run.
    parts = [recipe.choices(with_defaults=False), examples, start or None]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _finished_record(output: Path, run_id: str) -> dict[str, Any] | None:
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
