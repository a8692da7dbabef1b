"""A ledger stream for each of DALI's iterators, and for each pipeline that the script runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from . import _hooks, _randomness
from ._iterators import (
    call_init,
    call_inside,
    call_next,
    call_reset,
    for_subclasses,
    loop_of,
    wrap,
)
from ._loop import Pass, as_batch, as_samples

_PIPELINE_METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("run", "outputs", "share_outputs"), call_next),
    **dict.fromkeys(("schedule_run", "start_py_workers"), call_inside),
}
_ITERATOR_METHODS: dict[str, Callable[..., Any]] = {"__next__": call_next, "reset": call_reset}


def _shuffles(pipeline: Any) -> bool:
    """Once it is built."""
    operators = [getattr(each, "_op", None) for each in getattr(pipeline, "_ops", None) or ()]
    settings = [getattr(each, "_init_args", {}) for each in operators]
    return any(each.get("random_shuffle") or each.get("shuffle_after_epoch") for each in settings)


def _samples(outputs: Any) -> list[tuple[Any, ...]]:
    """One by one, since those of a batch may differ in shape."""
    import numpy

    lists = [each.as_cpu() if hasattr(each, "as_cpu") else each for each in outputs]
    return list(zip(*([numpy.array(each[i]) for i in range(len(each))] for each in lists)))


def _describe_pipeline(pipeline: Any) -> Pass:
    plan = Pass("DALI", type(pipeline).__name__)
    plan.view, plan.lines = _samples, as_samples
    plan.can_end = False  # a reader starts over in mid-batch, and the script counts its steps
    return plan


def _lines(batch: Any) -> list[tuple[str, ...]]:
    """Most iterators give a dict for each pipeline."""
    has_parts = isinstance(batch, list) and all(isinstance(part, Mapping) for part in batch)
    return [line for part in (batch if has_parts else [batch]) for line in as_batch(part)]


def _describe_iterator(iterator: Any) -> Pass:
    plan = Pass("DALI", type(iterator).__name__)
    plan.lines = _lines
    plan.facts.shuffles = any(map(_shuffles, getattr(iterator, "_pipes", ())))
    return plan


def _seed(real: Any, pipeline: Any, /, *args: Any, **kwargs: Any) -> None:
    real(pipeline, *args, **kwargs)
    with _hooks.guard:
        if pipeline._seed in (None, -1):
            pipeline._seed = _randomness.take_seed("dali")


def _build(real: Any, pipeline: Any, /, *args: Any, **kwargs: Any) -> Any:
    was_built = getattr(pipeline, "_built", False)
    result = call_inside(real, pipeline, *args, **kwargs)
    with _hooks.guard:
        if not was_built and (loop := loop_of(pipeline)):
            loop.plan.facts.shuffles = _shuffles(pipeline)
    return result


def install(pipeline: Any) -> None:
    wrap(pipeline.Pipeline, "__init__", call_init, _describe_pipeline, _PIPELINE_METHODS)
    wrap(pipeline.Pipeline, "build", _build)
    if _randomness.is_wanted():
        wrap(pipeline.Pipeline, "__init__", _seed)


def install_iterators(base_iterator: Any) -> None:
    for_subclasses(
        base_iterator._DaliBaseIterator,
        lambda kind: wrap(kind, "__init__", call_init, _describe_iterator, _ITERATOR_METHODS),
    )
