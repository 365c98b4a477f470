"""The default pair with DualNet's two additions switched on and off, which needs no training."""

from dataclasses import replace
from pathlib import Path

from qacap.errors import QacapError
from qacap.models.checkpoint import DEFAULT_PAIR, Checkpoint, find_checkpoint


def pair_parts(folder: Path) -> dict[str, list[str]]:
    """Write the variants into `folder`, and name each system from the baseline to DualNet."""
    baseline, dualnet = DEFAULT_PAIR
    if not Checkpoint.read(find_checkpoint(dualnet)).config.network.get("turn_upright"):
        raise QacapError(f"This table needs a {dualnet} that was trained with turn_upright.")
    return {
        baseline: [baseline],
        "baseline with gain": [_variant(baseline, folder / "gain", brighten=True)],
        "training alone": [
            _variant(dualnet, folder / "trained", brighten=False, turn_upright=False)
        ],
        "training and gain": [_variant(dualnet, folder / "trained-gain", turn_upright=False)],
        dualnet: [dualnet],
    }


def _variant(model: str, folder: Path, **settings: bool) -> str:
    checkpoint = Checkpoint.read(find_checkpoint(model))
    config = checkpoint.config.model_copy(update={"network": checkpoint.config.network | settings})
    replace(checkpoint, config=config).write(folder, f"`{model}` with {settings}.\n")
    return str(folder)
