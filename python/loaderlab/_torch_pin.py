"""`run --simulate-pin`: PyTorch's own pin thread, on a machine without a GPU.

Only the DataLoader's modules are told of a device, so the script still sees none and stays on
the CPU. Pinning becomes a plain copy, which leaves shared memory as the real one does.
"""

from __future__ import annotations

import functools
import os
import sys
from typing import Any

from ._imports import after_import


class _Overlay:
    """A module with a few names replaced."""

    def __init__(self, path: str, **replaced: object) -> None:
        self._path = path
        vars(self).update(replaced)

    def __getattr__(self, name: str) -> Any:
        return getattr(
            functools.reduce(getattr, self._path.split(".")[1:], sys.modules["torch"]), name
        )


def _torch_with_a_device() -> _Overlay:
    # PyTorch asks torch.cuda up to 2.5, and torch.accelerator since.
    device = {
        "is_available": lambda: True,
        "current_device": lambda: 0,
        "current_device_index": lambda: 0,
        "current_accelerator": lambda *args, **kwargs: None,
        "set_device": lambda index: None,
        "set_device_index": lambda index: None,
    }
    return _Overlay(
        "torch",
        cuda=_Overlay("torch.cuda", **device),
        accelerator=_Overlay("torch.accelerator", **device),
    )


def pinned_copy(tensor: Any, device: Any = None) -> Any:
    return tensor.clone()


def _show_a_device(module: Any) -> None:
    module.torch = _torch_with_a_device()


def install(dataloader: Any) -> None:
    """Makes every loader of the module torch.utils.data.dataloader pin its batches."""
    if not os.environ.get("LOADERLAB_SIMULATE_CUDA"):  # which has a device, and pins
        _show_a_device(dataloader)
        _show_a_device(dataloader._utils.pin_memory)
        after_import("torchdata.stateful_dataloader.stateful_dataloader", _show_a_device)
        sys.modules["torch"].Tensor.pin_memory = pinned_copy
    base = dataloader._BaseDataLoaderIter
    real_init = base.__init__

    # Scripts commonly say pin_memory=torch.cuda.is_available().
    @functools.wraps(real_init)
    def init(self: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
        loader.pin_memory = True
        real_init(self, loader, *args, **kwargs)

    base.__init__ = init
