"""The processes that share one run, as a launcher started them. Usually there is one."""

from collections.abc import Sequence
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, reduce
from torch import Tensor, nn

Item = TypeVar("Item")


class ProcessGroup:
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
