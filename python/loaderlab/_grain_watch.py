"""A ledger stream for the outermost dataset or DataLoader of Grain's, and `--vary` for it."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable
from typing import Any

from . import _hooks
from ._iterators import (
    call_init,
    call_inside,
    call_iter,
    call_next,
    call_restore,
    for_subclasses,
    wrap,
)
from ._loop import Pass, as_batch, as_sample, varied_workers
from ._variations import tell_setting, wanted

_MOST_STEPS = 1000
_METHODS: dict[str, Callable[..., Any]] = {
    "__next__": call_next,
    "set_state": call_restore,
    **dict.fromkeys(("get_state", "start_prefetch", "close"), call_inside),
}

# Steps by the names of their classes, since subclasses may do anything.
_BATCHES = {"BatchMapDataset", "BatchIterDataset", "RebatchIterDataset"}
_SHUFFLES = {"ShuffleMapDataset", "WindowShuffleMapDataset", "WindowShuffleIterDataset"}
_ONE_FOR_ONE = {
    *("SourceMapDataset", "RangeMapDataset", "PrefetchIterDataset", "ThreadPrefetchIterDataset"),
    *("_WithSeedMapDataset", "_WithSeedIterDataset", "WithOptionsIterDataset", *_SHUFFLES),
}


def _name(step: object) -> str:
    return type(step).__name__


def _steps(dataset: Any) -> list[Any]:
    """From the output to the sources. Interleaved datasets count only if they are built already."""
    steps = [dataset]
    for step in steps:
        known = getattr(step, "__dict__", {})
        inputs = [*known.get("_parents", ())]
        if _name(step) == "InterleaveIterDataset" and isinstance(step._datasets, (list, tuple)):
            inputs += step._datasets[:1]
        if _name(step) == "_SamplerMapDataset":
            inputs += filter(_is_dataset, [getattr(step._sampler, "_record_keys", None)])
        steps += inputs[: _MOST_STEPS - len(steps)]
    return steps


def _is_dataset(value: object) -> bool:
    return hasattr(value, "_parents")


def _is_endless(step: Any) -> bool:
    if _name(step) == "_SamplerMapDataset":
        return bool(step.length >= sys.maxsize // (2 * step._shard_options.shard_count))
    return _name(step) in ("RepeatMapDataset", "RepeatIterDataset") and step._num_epochs is None


def _count_passes(step: Any) -> int:
    """Only those over all of it: one source of a mix may repeat while the others do not."""
    if _name(step) == "_SamplerMapDataset":
        return getattr(step._sampler, "_num_epochs", None) or 1
    own = step._num_epochs if _name(step) in ("RepeatMapDataset", "RepeatIterDataset") else 1
    parents = getattr(step, "__dict__", {}).get("_parents", ())
    return (own or 1) * (_count_passes(parents[0]) if len(parents) == 1 else 1)


def _add_coverage(plan: Pass, steps: list[Any]) -> None:
    """A map may return None, which drops its sample; so may a source, but none is meant to."""
    others = [step for step in steps if _name(step) not in _ONE_FOR_ONE]
    if len(others) > 1 or any(_name(step) not in _BATCHES for step in others):
        return
    if all(getattr(each._batch_fn, "__name__", "") == "make_batch" for each in others):
        plan.facts.length, plan.facts.covers = len(steps[-1]), "all"
        plan.facts.droppable = sum(each._batch_size for each in others if each._drop_remainder)


def _describe(dataset: Any) -> Pass:
    steps = _steps(dataset)
    names = set(map(_name, steps))
    sources = [step._source for step in steps if _name(step) == "SourceMapDataset"]
    plan = Pass("Grain", _name(sources[0] if sources else steps[-1]))
    # Datasets that are built lazily may batch where it cannot be seen.
    is_hidden = any(_name(step) == "InterleaveIterDataset" for step in steps[-1:])
    plan.lines = as_batch if names & _BATCHES or is_hidden else as_sample
    plan.can_end = not any(map(_is_endless, steps))
    plan.passes = _count_passes(dataset)
    plan.facts.shuffles = bool(names & _SHUFFLES)
    mixes = [step._datasets for step in steps if _name(step) == "InterleaveIterDataset"]
    plan.facts.sources = next((len(each) for each in mixes if isinstance(each, (list, tuple))), 1)
    _add_coverage(plan, steps)
    if "ProcessPrefetchIterDataset" in names:
        plan.features = ["worker-count", "no-workers", "spawn-workers"]
        if wanted("start") == "spawn":
            tell_setting("start", "the start method", "spawn", "spawn")
    return plan


def _describe_loader(loader: Any) -> Pass:
    plan = _describe(loader._dataset)
    plan.features = [*dict.fromkeys(["worker-count", "no-workers", *plan.features])]
    return plan


def _describe_elastic(iterator: Any) -> Pass:
    plan = Pass("Grain", _name(iterator))
    plan.can_end = False  # for all that is known
    return plan


def _prefetch(real: Any, dataset: Any, options: Any = None, *args: Any, **kwargs: Any) -> Any:
    count = varied_workers("num_workers", getattr(options, "num_workers", "the default"))
    if count is not None:
        with _hooks.guard:
            usual = sys.modules["grain._src.python.options"].MultiprocessingOptions()
            options = dataclasses.replace(options or usual, num_workers=count)
    return real(dataset, options, *args, **kwargs)


def _build_loader(real: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
    count = varied_workers("worker_count", kwargs.get("worker_count", 0))
    if count is not None:
        kwargs["worker_count"] = count
    call_inside(real, loader, *args, **kwargs)


def install(dataset: Any) -> None:
    for base in (dataset.MapDataset, dataset.IterDataset):
        for_subclasses(base, lambda kind: wrap(kind, "__iter__", call_iter, _describe, _METHODS))
    wrap(dataset.IterDataset, "mp_prefetch", _prefetch)


def install_loader(data_loader: Any) -> None:
    wrap(data_loader.DataLoader, "__init__", _build_loader)
    wrap(data_loader.DataLoader, "__iter__", call_iter, _describe_loader, _METHODS)


def install_elastic(elastic: Any) -> None:
    wrap(elastic.ElasticIterator, "__init__", call_init, _describe_elastic, _METHODS)
