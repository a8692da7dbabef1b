"""A ledger stream for each Loader of torchdata.nodes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ._iterators import call_inside, call_iter, call_next, wrap
from ._loop import Pass, as_batch, as_sample, as_samples

_METHODS: dict[str, Callable[..., Any]] = {"__next__": call_next, "has_next": call_inside}
_UNCHANGING = ("Prefetcher", "PinMemory", "Header", "Cycler")
_MOST_NODES = 64


def _chain(root: Any) -> list[Any]:
    """From the output to the first source, and into what that wraps."""
    nodes = [root]
    for node in nodes:
        known = getattr(node, "__dict__", {})
        inner = [known.get(name) for name in ("source", "iterable", "sampler")]
        inner += list(known.get("source_nodes", {}).values())
        nodes += [each for each in inner if each is not None][: len(nodes) < _MOST_NODES]
    return nodes


def _lines(nodes: list[Any]) -> Callable[[Any], list[tuple[str, ...]]]:
    changing = [node for node in nodes if type(node).__name__ not in _UNCHANGING]
    for node in changing:
        if type(node).__name__ == "Unbatcher":
            break
        if type(node).__name__ == "Batcher":  # its list is collated by any node that follows
            return as_samples if node is changing[0] else as_batch
        if getattr(node, "__dict__", {}).get("batch_size"):  # a DataLoader, or a BatchSampler
            return as_batch
    return as_sample


def _describe(loader: Any) -> Pass:
    nodes = _chain(loader.root)
    plan = Pass("torchdata.nodes", type(loader).__name__)
    plan.lines = _lines(nodes)
    plan.facts.shuffles = any(
        type(node).__name__ in ("Shuffler", "RandomSampler")
        or getattr(node, "__dict__", {}).get("shuffle") is True
        for node in nodes
    )
    if state := loader._next_iter_state_dict:
        plan.resumes, plan.facts.resumes = True, state.get("num_yielded", -1)
    return plan


def install(loader: Any) -> None:
    wrap(loader.Loader, "__iter__", call_iter, _describe, _METHODS)
