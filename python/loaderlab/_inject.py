"""What `run --watch` and `--simulate-pin` do as a Python process starts."""

from __future__ import annotations

import importlib
import os
from types import ModuleType

from . import _randomness
from ._imports import after_import

_PATCHES = {"LOADERLAB_SIMULATE_PIN": "._torch_pin", "LOADERLAB_WATCH": "._torch_watch"}


def _patch_torch(dataloader: ModuleType) -> None:
    for variable, patch in _PATCHES.items():
        if os.environ.get(variable):
            importlib.import_module(patch, __package__).install(dataloader)


def install() -> None:
    if os.environ.get("LOADERLAB_WATCH"):
        _randomness.pin_at_start()
    after_import("torch.utils.data.dataloader", _patch_torch)
