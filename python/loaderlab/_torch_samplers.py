"""What a DataLoader's samplers say of its indices: which repeats are meant, and their IDs."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from typing import Any

from ._randomness import derive
from ._torch_samples import Origin
from .ledger import NO_ID

_MOST_SAMPLERS = 16
# Until it has drawn so many, two ranks may draw alike by chance.
_TELLING_DRAWS = 16

# Whether a sample is a pad, by the numbers of its batch and of its place in that, and by how many
# samples came before it.
_PadTest = Callable[[int, int, int], bool]


def samplers_of(loader: Any) -> list[Any]:
    """The source of the indices, and each that it wraps, under whatever name."""
    data = sys.modules["torch.utils.data"]
    chain = [loader._index_sampler]
    for sampler in chain:
        for name, value in getattr(sampler, "__dict__", {}).items():
            # Lightning hides a sampler in the `dataset` of a DistributedSampler.
            is_sampler = (
                isinstance(value, data.Sampler)
                or (name.endswith("sampler") and value is not None)
                or (name == "dataset" and value is not loader.dataset)
            )
            if is_sampler and len(chain) < _MOST_SAMPLERS and all(value is not s for s in chain):
                chain.append(value)
    return chain


def _distributed_pads(sampler: Any) -> _PadTest:
    """It repeats samples at the end, to keep ranks even."""
    real = len(range(sampler.rank, len(sampler.dataset), sampler.num_replicas))
    length = len(sampler)
    return lambda batch, place, before: before % length >= real


def _accelerate_pads(shard: Any, skipped: int) -> _PadTest:
    """It deals whole batches, or parts of each, and fills the last round from the start."""
    total, size = len(shard.batch_sampler.sampler), int(shard.batch_size)
    ranks, rank = shard.num_processes, shard.process_index
    stride, share = (size, size // ranks) if shard.split_batches else (size * ranks, size)
    return lambda batch, place, before: (skipped + batch) * stride + rank * share + place >= total


def _pad_test(samplers: list[Any]) -> _PadTest:
    skipped = sum(getattr(sampler, "skip_batches", 0) for sampler in samplers)
    for sampler in samplers:
        with contextlib.suppress(AttributeError, TypeError):  # a subclass with other ways
            if getattr(sampler, "even_batches", False):
                return _accelerate_pads(sampler, skipped)
            if isinstance(sampler, sys.modules["torch.utils.data"].DistributedSampler):
                return _distributed_pads(sampler)
    return lambda batch, place, before: False


class Indices:
    """Turns the indices of one iterator into the verbs and IDs of the ledger."""

    def __init__(self, loader: Any, stream: str) -> None:
        samplers = samplers_of(loader)
        self.is_endless = not hasattr(samplers[0], "__len__")
        self._origin = Origin(loader.dataset)
        self._is_pad = _pad_test(samplers)
        self._draws = any(getattr(sampler, "replacement", False) is True for sampler in samplers)
        self._stream = stream.rpartition("@")[2]
        self._batches = self._samples = self._history = 0

    def _name_draw(self, name: str) -> str:
        """A draw with replacement repeats an index on purpose. Its ID is the same on two ranks only
        if they have drawn the same all along."""
        self._history = derive(self._history, name)
        rank = self._stream if self._samples < _TELLING_DRAWS else None
        return f"{name} (draw {derive(self._history, rank):x})"

    def take(self, batch: Any) -> list[tuple[str, str]]:
        lines = []
        for place, index in enumerate(batch):
            name = self._origin.name(index)
            is_pad = self._is_pad(self._batches, place, self._samples)
            name = self._name_draw(name) if name and self._draws else name
            lines.append(("pad" if is_pad else "sample", name or NO_ID))
            self._samples += 1
        self._batches += 1
        return lines
