"""Tells which loaders are one loop's, where a script builds a new one for each epoch."""

from __future__ import annotations

import contextlib
import re
import sys
import weakref
from typing import Any

from ._facts import Facts, call_site
from ._randomness import derive
from .digest import digest_sample

_DEEPEST = 3
_CHANGES_BY_EPOCH = re.compile("epoch|seed|step", re.IGNORECASE)

_by_dataset: dict[tuple[int, bool], str] = {}
_latest: list[tuple[str, Facts]] = []


def _sketch(value: Any, depth: int = 0) -> object:
    """Alike for a dataset that is built again, and not for another part of the data. It goes by
    types alone, so that no code of the script's runs."""
    kind = type(value)
    if kind in (str, int, float, bool, range) or kind.__module__.startswith("pathlib"):
        return str(value)[:200]
    if kind is getattr(sys.modules.get("torch"), "Tensor", None) and value.ndim:
        return tuple(value.shape), digest_sample(value[:1]) if value.device.type == "cpu" else ""
    if kind is getattr(sys.modules.get("numpy"), "ndarray", None) and value.ndim:
        return value.shape, digest_sample(value[:1])
    if depth == _DEEPEST:
        return None
    if kind in (list, tuple):
        return len(value), [_sketch(item, depth + 1) for item in value[:1]]
    if isinstance(value, sys.modules["torch.utils.data"].Dataset) or not depth:
        names = (
            name for name in getattr(value, "__dict__", ()) if not _CHANGES_BY_EPOCH.search(name)
        )
        return [_sketch(vars(value)[name], depth + 1) for name in names]
    return None


def assign(facts: Facts, dataset: Any) -> None:
    """A group has one dataset, or like ones that are iterated from one place."""
    site, key = call_site(), (id(dataset), facts.shuffles)
    group = _by_dataset.get(key)
    if group is None:
        group = f"{type(dataset).__name__} {facts.shuffles} {site} {derive(_sketch(dataset)):x}"
        with contextlib.suppress(TypeError):  # a list, say, whose end cannot be noticed
            weakref.finalize(dataset, _by_dataset.pop, key, None)
            _by_dataset[key] = group
    # Loaders that are zipped are side by side, and no epochs of each other.
    _latest[:] = [(place, each) for place, each in _latest if not each.has_ended]
    facts.group = f"{group} {sum(place == group + site for place, _ in _latest)}"
    _latest.append((group + site, facts))
