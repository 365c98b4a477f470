"""What both training loops share: taking steps in several processes, and resuming after a kill."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, reduce
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from qacap.errors import QacapError
from qacap.files import write_atomically
from qacap.models.network import Network
from qacap.training.recipe import Recipe

Item = TypeVar("Item")

PROGRESS_FILE = "progress.safetensors"
SECONDS_BETWEEN_SAVES = 30
_WARM_UP_SHARE = 0.05

log = logging.getLogger(__name__)


class ProcessGroup:
    """The processes that share one run, as a launcher started them. Usually there is one."""

    def __init__(self) -> None:
        # This also gives each process its own GPU, so it comes before any network is built.
        self._state = PartialState(cpu=not torch.accelerator.is_available())
        self.size: int = self._state.num_processes
        self.rank: int = self._state.process_index
        self.leads = self.rank == 0

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def gather(self, items: list[Item]) -> list[Item]:
        """Every process's items. This waits for them all."""
        return list(gather_object(items))

    def total(self, value: Tensor) -> Tensor:
        return torch.as_tensor(reduce(value.to(self._state.device), "sum"))

    def total_gradients(self, weights: nn.Module) -> None:
        """In one message. A process that had no photo in a small last batch adds zeros."""
        if self.size == 1:
            return
        parameters = list(weights.parameters())
        own = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
        totals = self.total(nn.utils.parameters_to_vector(own)).split([g.numel() for g in own])
        for parameter, gradient in zip(parameters, totals, strict=True):
            parameter.grad = gradient.view_as(parameter)


@dataclass(frozen=True)
class Stage:
    """What a training loop works on. `run_id` tells its saved progress from another run's."""

    recipe: Recipe
    network: Network
    processes: ProcessGroup
    output: Path
    run_id: str


class SavedProgress:
    """An unfinished run on disk."""

    def __init__(self, stage: Stage, weights: nn.Module, optimizer: Optimizer) -> None:
        self.file = stage.output / PROGRESS_FILE
        self._run_id, self._processes = stage.run_id, stage.processes
        self._weights, self._optimizer = weights, optimizer

    def take_steps(self, steps: range, take_step: Callable[[int], float]) -> float | None:
        """Take the steps that are left, saving now and then. Return the last one's loss."""
        if steps.start:
            log.info("Resuming after step %d of %d.", steps.start, steps.stop)
        loss, saved_at, leads = None, -math.inf, self._processes.leads
        with tqdm(steps, "Training", steps.stop, initial=steps.start, disable=not leads) as bar:
            for step in bar:
                loss = take_step(step)
                bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
                if leads and time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
                    self.save(step + 1)
                    saved_at = time.monotonic()
        return loss

    def save(self, step: int) -> None:
        tensors = {f"weights/{name}": value for name, value in self._weights.state_dict().items()}
        for index, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        metadata = {"format_version": "1", "run": self._run_id, "step": str(step)}
        write_atomically(self.file, save(tensors, metadata))

    def restore(self) -> int:
        """Load the weights and optimizer, and return the number of steps already taken."""
        taken = self._load()
        if len(set(self._processes.gather([taken]))) > 1:
            raise QacapError(f"To resume, every machine must see the same {self.file}.")
        return taken

    def _load(self) -> int:
        if not self.file.exists():
            return 0
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with safe_open(self.file, "pt") as stored:
                metadata = stored.metadata()
                for key in list(stored.keys()):
                    group, name = key.split("/", 1)
                    groups[group][name] = stored.get_tensor(key).clone()
        except SafetensorError:
            raise QacapError(f"{self.file} is damaged. Delete it to start again.") from None
        if metadata["run"] != self._run_id:
            raise QacapError(
                f"{self.file.parent} holds an unfinished run with another recipe or other data. "
                "Choose another output folder, or delete that one."
            )
        self._weights.load_state_dict(groups.pop("weights"))
        state = {int(index): values for index, values in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
        return int(metadata["step"])


def descend(
    optimizer: Optimizer, weights: nn.Module, loss: Tensor, rate: float, processes: ProcessGroup
) -> float:
    """Take one step along every process's gradients, and return the loss as a number."""
    if not loss.isfinite():
        raise QacapError("The loss is not finite. Lower learning_rate.")
    processes.total_gradients(weights)
    nn.utils.clip_grad_norm_(weights.parameters(), 1)
    optimizer.param_groups[0]["lr"] = rate
    optimizer.step()
    return loss.item()


def schedule(step: int, steps: int) -> float:
    """A short linear warm-up, then a cosine down to zero."""
    warm_up = min(1, (step + 1) / (_WARM_UP_SHARE * steps))
    return warm_up * (1 + math.cos(math.pi * step / steps)) / 2
