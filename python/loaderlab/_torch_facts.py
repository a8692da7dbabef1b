"""What a DataLoader promises of an epoch, and whether the script trains on it."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from . import _facts, _groups, _hooks, ledger
from ._imports import after_import
from ._randomness import may_restart
from ._torch_samplers import samplers_of
from ._torch_samples import Origin

MAP_STYLE = 0  # _DatasetKind.Map
_MOST_LAYERS = 32

# Samplers by the names of their classes, since subclasses may do anything.
_COMPLETE = {
    *("SequentialSampler", "RandomSampler", "BatchSampler", "DistributedSampler"),
    *("StatefulDistributedSampler", "SeedableRandomSampler", "BatchSamplerShard"),
    *("LengthGroupedSampler", "DistributedLengthGroupedSampler", "DistributedSamplerWrapper"),
    *("_DatasetSamplerWrapper", "_RepeatSampler", "_IndexBatchSamplerWrapper"),
}
_PARTIAL = {"SubsetRandomSampler", "WeightedRandomSampler", "SkipBatchSampler", "list", "range"}
_RANDOM = {"RandomSampler", "SubsetRandomSampler", "WeightedRandomSampler", "SeedableRandomSampler"}

_optimizers = 0


def length_of(sized: Any) -> int | None:
    try:
        return len(sized)
    except Exception:  # a plain loop never asks, so a __len__ that fails goes unnoticed
        return None


def features(loader: Any, is_endless: bool) -> list[str]:
    found = ["pin-thread", "cuda-first", "pacing", *([] if is_endless else ["leaves-epochs"])]
    if isinstance(loader, sys.modules["torch.utils.data"].DataLoader):  # fastai's is none
        found += ["worker-count", "no-workers"]
        found += ["persistent-workers"] if loader.num_workers else []
    if loader.num_workers:
        found += ["fork-workers", "spawn-workers", "fork-server", "named-shm", "worker-timeout"]
        found += ["threads-in-workers"]
    return found


def _coverage(samplers: list[Any], length: int) -> str:
    names = {type(sampler).__name__ for sampler in samplers}
    if names & _PARTIAL or any(
        getattr(sampler, "replacement", False) is True
        or getattr(sampler, "_num_samples", None) not in (None, length)
        for sampler in samplers
    ):
        return "some"
    return "all" if names <= _COMPLETE else "custom"


def _stream_shuffles(dataset: Any) -> bool:
    """Hugging Face's streams are chains of objects, whose classes say so."""
    layers = [dataset]
    for layer in layers:
        for name in ("dataset", "_ex_iterable", "ex_iterable"):
            inner = getattr(layer, "__dict__", {}).get(name)
            layers += [inner] if inner is not None and len(layers) < _MOST_LAYERS else []
    return any(type(layer).__name__ == "BufferShuffledExamplesIterable" for layer in layers)


def facts_of(loader: Any) -> _facts.Facts:
    facts = _facts.Facts()
    samplers = samplers_of(loader)
    if loader._dataset_kind == MAP_STYLE:
        facts.length = length_of(loader.dataset) or 0
        origin = Origin(loader.dataset).dataset
        facts.whole = 0 if origin is loader.dataset else length_of(origin) or 0
        facts.covers = _coverage(samplers, facts.length)
        facts.shuffles = any(
            type(each).__name__ in _RANDOM or getattr(each, "shuffle", False) is True
            for each in samplers
        )
    else:
        facts.shuffles = _stream_shuffles(loader.dataset)
        if _facts.is_inspected("coverage"):  # only then, since it may read all the data to count
            facts.length, facts.covers = length_of(loader.dataset) or 0, "stream"
    sizes = [getattr(each, "batch_size", 1) for each in samplers if getattr(each, "drop_last", 0)]
    workers = 1 if loader._dataset_kind == MAP_STYLE else max(loader.num_workers, 1)
    facts.sources = workers
    facts.droppable = sum(size * workers for size in sizes if isinstance(size, int))
    facts.persistent = bool(getattr(loader, "persistent_workers", False))
    _groups.assign(facts, loader.dataset)
    return facts


def add_first_batch(facts: _facts.Facts, is_resumable: bool, iterator: Any) -> None:
    facts.evaluates = not sys.modules["torch"].is_grad_enabled()
    facts.optimizers = _optimizers
    earlier = getattr(iterator, "_num_yielded", 1) - 1
    if earlier > 0 and is_resumable:
        facts.resumes = earlier


def _note_steps(autograd: Any) -> None:
    real_backward = autograd.backward

    @functools.wraps(real_backward)
    def backward(*args: Any, **kwargs: Any) -> Any:
        with _hooks.guard:
            _facts.note_step()
        return real_backward(*args, **kwargs)

    autograd.backward = backward


def _note_update(*_: object) -> None:
    with _hooks.guard:
        ledger.note("step", pid=os.getpid(), update=True)


def _count_optimizers(module: Any) -> None:
    real_init = module.Optimizer.__init__

    @functools.wraps(real_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        global _optimizers
        _optimizers += 1
        real_init(self, *args, **kwargs)

    module.Optimizer.__init__ = init
    if may_restart() and hasattr(module, "register_optimizer_step_post_hook"):  # PyTorch 2
        module.register_optimizer_step_post_hook(_note_update)


def _note_joins(join: Any) -> None:
    real_enter = join.Join.__enter__

    @functools.wraps(real_enter)
    def enter(self: Any) -> Any:
        with _hooks.guard:
            ledger.note("join")
        return real_enter(self)

    join.Join.__enter__ = enter


def install() -> None:
    after_import("torch.autograd", _note_steps)
    after_import("torch.optim.optimizer", _count_optimizers)
    after_import("torch.distributed.algorithms.join", _note_joins)
