"""A ledger stream for Gluon's DataLoader and the iterators of mx.io, and `--vary` for the first.

They shuffle by NumPy's and Python's generators, or from a fixed seed, so they need no seed here.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

from . import _hooks
from ._iterators import (
    call_init,
    call_inside,
    call_iter,
    call_next,
    call_reset,
    for_subclasses,
    loop_of,
    wrap,
)
from ._loop import Pass, as_batch, varied_workers

_METHODS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("next", "__next__"), call_next),
    **dict.fromkeys(("reset", "hard_reset"), call_reset),
}
_BATCHIFIERS = ("default_batchify_fn", "default_mp_batchify_fn")


def _finish(batch: Any) -> Any:
    """An array raises its error once, when it is first read. A digest must not take that away."""
    if isinstance(batch, sys.modules["mxnet.ndarray"].NDArray):
        batch.wait_to_read()
    elif isinstance(batch, sys.modules["mxnet.io"].DataBatch):
        _finish([batch.data, batch.label])
    elif isinstance(batch, (list, tuple, Mapping)):
        for part in batch.values() if isinstance(batch, Mapping) else batch:
            _finish(part)
    return batch


def _describe_loader(loader: Any) -> Pass:
    plan = Pass("MXNet", type(loader._dataset).__name__)
    plan.finish, plan.features = _finish, ["worker-count", "no-workers"]
    batches = loader._batch_sampler
    sampler = getattr(batches, "_sampler", None)
    names = (type(batches).__name__, type(sampler).__name__)
    plan.facts.shuffles = names[1] == "RandomSampler"
    if names in (("BatchSampler", "RandomSampler"), ("BatchSampler", "SequentialSampler")):
        plan.batches = len(batches)
        is_plain = getattr(loader._batchify_fn, "__name__", "") in _BATCHIFIERS
        if is_plain and batches._last_batch != "rollover":
            plan.facts.length, plan.facts.covers = len(batches._sampler), "all"
            plan.facts.droppable = batches._batch_size * (batches._last_batch == "discard")
    return plan


def _build_loader(real: Any, loader: Any, /, *args: Any, **kwargs: Any) -> None:
    try:
        given = inspect.signature(real).bind(loader, *args, **kwargs)
    except TypeError:
        given = None  # the real call says what is wrong
    if given:
        count = varied_workers("num_workers", given.arguments.get("num_workers", 0))
        given.arguments.update({} if count is None else {"num_workers": count})
        args, kwargs = given.args[1:], given.kwargs
    call_inside(real, loader, *args, **kwargs)


def _lines(batch: Any, has_pads: bool) -> list[tuple[str, ...]]:
    if not isinstance(batch, sys.modules["mxnet.io"].DataBatch):
        return as_batch(batch)
    lines = as_batch(dict(enumerate([*(batch.data or ()), *(batch.label or ())])))
    real = len(lines) - (batch.pad or 0) * has_pads
    return [line if row < real else ("pad", *line[1:]) for row, line in enumerate(lines)]


def _describe_iterator(iterator: Any) -> Pass:
    plan = Pass("MXNet", type(iterator).__name__)
    ending = vars(iterator).get("last_batch_handle")
    # What rolls over from the last epoch is counted in `pad` too, but has not come before.
    plan.finish, plan.lines = _finish, lambda batch: _lines(batch, ending != "roll_over")
    plan.facts.shuffles = vars(iterator).get("shuffle") is True
    return plan


def _build_native(real: Any, iterator: Any, /, *args: Any, **kwargs: Any) -> None:
    real(iterator, *args, **kwargs)
    with _hooks.guard:
        if loop := loop_of(iterator):
            loop.plan.facts.shuffles = str(kwargs.get("shuffle")).lower() in ("true", "1")


def install(dataloader: Any) -> None:
    wrap(dataloader.DataLoader, "__init__", _build_loader)
    wrap(dataloader.DataLoader, "__iter__", call_iter, _describe_loader, _METHODS)


def install_iterators(io: Any) -> None:
    for_subclasses(
        io.DataIter, lambda kind: wrap(kind, "__init__", call_init, _describe_iterator, _METHODS)
    )
    wrap(io.MXDataIter, "__init__", _build_native)
