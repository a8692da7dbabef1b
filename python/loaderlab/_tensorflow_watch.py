"""A ledger stream for each tf.data dataset that the script iterates eagerly.

What a graph takes, as in Keras's `fit`, never reaches Python. The trial is told of that, or it
would pass on the batch or two at which the script had a look.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from . import _hooks, _nesting, _randomness, ledger
from ._iterators import call_inside, call_iter, call_next, call_restore, wrap
from ._loop import Pass, as_batch, as_sample

_INFINITE = -1
_MOST_STEPS = 1000
# Keras is told of by what it is given, and a dataset's own functions are a part of it.
_OWN_GRAPHS = ("keras.", "tensorflow.python.data.ops.structured_function")

_is_iterated = False
_told: set[str] = set()


def _module(name: str) -> Any:
    return sys.modules[f"tensorflow.python.{name}"]


def _is_eager() -> bool:
    return bool(_module("eager.context").executing_eagerly())


def _tell_unseen(consumer: str) -> None:
    text = f"the samples that {consumer} takes cannot be watched, and went unchecked"
    if text not in _told:
        _told.add(text)
        ledger.note("failure" if _randomness.is_wanted() else "remark", text=text)


def _note_unseen(consumer: str) -> None:
    with _hooks.guard:
        if _nesting.is_outermost() and not _nesting.is_called_from(_OWN_GRAPHS):
            _tell_unseen(consumer)


def _unseen(consumer: str, real: Any, /, *args: Any, **kwargs: Any) -> Any:
    _note_unseen(consumer)
    return real(*args, **kwargs)


def _reduce(real: Any, /, *args: Any, **kwargs: Any) -> Any:
    """AutoGraph makes this of a loop over a dataset."""
    if not _is_eager():
        _note_unseen("a tf.function")
    return real(*args, **kwargs)


def _next(real: Any, iterator: Any) -> Any:
    """Below both __next__ and get_next, where the end is an OutOfRangeError."""
    global _is_iterated
    if not _is_eager():
        return _unseen("a tf.function", real, iterator)
    _is_iterated = True
    out_of_range = _module("framework.errors").OutOfRangeError
    ends: list[Exception] = []

    def step(each: Any) -> Any:
        try:
            return real(each)
        except out_of_range as end:
            ends.append(end)
        raise StopIteration

    try:
        return call_next(step, iterator)
    except StopIteration:
        pass
    raise ends.pop() if ends else out_of_range(None, None, "End of sequence")


def _call_back(real: Any, /, *args: Any) -> Any:
    """TensorFlow's own threads run a dataset's Python code, and what that iterates is a part."""
    return call_inside(real, *args) if _is_iterated else real(*args)


_METHODS: dict[str, Callable[..., Any]] = dict.fromkeys(
    ("_restore", "_restore_from_tensors"), call_restore
)


def _names_of_steps(dataset: Any) -> list[str]:
    """From the output to the sources."""
    steps = [dataset]
    for step in steps:
        steps += step._inputs()[: _MOST_STEPS - len(steps)]
    return [type(step).__name__.lstrip("_") for step in steps]


def _count_passes(step: Any) -> int:
    """Only those over all of it: one source of a mix may repeat while the others do not."""
    passes = 1
    while len(inputs := step._inputs()) == 1:
        if type(step).__name__.endswith("RepeatDataset"):
            passes *= max(int(step._count), 0)
        (step,) = inputs
    return passes


def _is_batched(dataset: Any, names: list[str]) -> bool:
    for name in names:
        if "batch" in name.lower():
            return name != "UnbatchDataset"
    # It may be batched inside a function, as by bucket_by_sequence_length or interleave.
    specs = _module("util.nest").flatten(dataset.element_spec)
    shapes = [getattr(spec, "shape", None) for spec in specs]
    are_open = [shape is not None and bool(shape.rank) and shape[0] is None for shape in shapes]
    return all(are_open) and any("Window" in name or "Interleave" in name for name in names)


def _plain(part: Any) -> Any:
    if hasattr(part, "_variant_tensor"):  # a window has a stream of its own, once it is iterated
        return None
    return part.to_list() if hasattr(part, "row_splits") else part


def _view(item: Any) -> Any:
    return _module("util.nest").map_structure(_plain, item)


def _describe(dataset: Any) -> Pass | None:
    if not _is_eager():
        return None
    names = _names_of_steps(dataset)
    plan = Pass("tf.data", names[-1])
    plan.view, plan.lines = _view, as_batch if _is_batched(dataset, names) else as_sample
    count = int(dataset.cardinality())
    plan.batches, plan.can_end = count if count >= 0 else None, count != _INFINITE
    plan.passes = _count_passes(dataset) if plan.can_end else 1
    plan.facts.shuffles = any("Shuffle" in name for name in names)
    return plan


def _pin(random_seed: Any) -> None:
    """A global seed would change the draws of operations that have seeds of their own."""
    real_seeds = random_seed.get_seed

    @functools.wraps(real_seeds)
    def get_seed(op_seed: Any) -> Any:
        seeds = real_seeds(op_seed)
        # Eager operations are left alone: with seeds, each call would cache a kernel of its own.
        if seeds[0] is None and _nesting.is_called_from(("tensorflow.python.data.",)):
            return _randomness.take_seed("tensorflow"), _randomness.take_seed("tensorflow")
        return seeds

    random_seed.get_seed = get_seed


def install(dataset_ops: Any) -> None:
    iterator = _module("data.ops.iterator_ops").OwnedIterator
    wrap(dataset_ops.DatasetV2, "__iter__", call_iter, _describe, _METHODS)
    wrap(dataset_ops.DatasetV2, "reduce", _reduce)
    wrap(iterator, "_next_internal", _next)
    wrap(iterator, "get_next_as_optional", _unseen, "get_next_as_optional")
    if _randomness.is_wanted():
        _pin(_module("framework.random_seed"))


def install_callbacks(script_ops: Any) -> None:
    wrap(script_ops.FuncRegistry, "__call__", _call_back)


def install_devices(multi_device: Any) -> None:
    wrap(multi_device.OwnedMultiDeviceIterator, "__init__", _unseen, "tf.distribute")


def _start_keras(real: Any, epochs: Any, /, *args: Any, **kwargs: Any) -> None:
    real(epochs, *args, **kwargs)
    with _hooks.guard:
        # Arrays have no loader, and a DataLoader is watched in whatever thread.
        is_seen = type(epochs.data_adapter).__name__.startswith(("Array", "TorchDataLoader"))
        if not is_seen and _nesting.is_outermost():
            _tell_unseen("Keras on TensorFlow")


def install_keras(trainer: Any) -> None:
    wrap(trainer.TFEpochIterator, "__init__", _start_keras)
