"""What a trial's options for a Python script do as each of its processes starts."""

from __future__ import annotations

import functools
import importlib
import os
from types import ModuleType

from . import _hooks, _randomness
from ._imports import after_import

_DATALOADER = "torch.utils.data.dataloader"

# The variable that asks for it, the module to wait for, and ours whose install() is given that.
_PATCHES = (
    ("LOADERLAB_SIMULATE_CUDA", "torch", "._torch_cuda"),
    ("LOADERLAB_SIMULATE_PIN", _DATALOADER, "._torch_pin"),
    ("LOADERLAB_VARY", _DATALOADER, "._torch_vary"),
    ("LOADERLAB_WATCH", _DATALOADER, "._torch_watch"),
)


def _patch(ours: str, module: ModuleType) -> None:
    with _hooks.guard:
        importlib.import_module(ours, __package__).install(module)


def install() -> None:
    if os.environ.get("LOADERLAB_WATCH"):
        _randomness.pin_at_start()
    if os.environ.get("LOADERLAB_WATCH") == "auto":
        _hooks.yield_to_own_ledger()
    for variable, module, ours in _PATCHES:
        if os.environ.get(variable):
            after_import(module, functools.partial(_patch, ours))
