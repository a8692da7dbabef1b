"""`--vary` for PyTorch's DataLoader and its kin: sets a loader as a user's environment would."""

from __future__ import annotations

import functools
import multiprocessing
import sys
from typing import Any

from . import _hooks, _variations
from ._imports import after_import
from ._variations import tell, tell_setting, wanted


def _set(loader: Any, name: str, attribute: str, value: object) -> None:
    tell_setting(name, attribute, getattr(loader, attribute, None), value)
    vars(loader)[attribute] = value  # a DataLoader refuses some changes once it is built


def _vary_workers(loader: Any) -> None:
    """These decide which kind of iterator is made."""
    if workers := wanted("workers"):
        _set(loader, "workers", "num_workers", int(workers))
        loader.prefetch_factor = loader.prefetch_factor or 2
        if not loader.num_workers:
            vars(loader).update(persistent_workers=False, timeout=0)
    if loader.num_workers and (persistent := wanted("persistent")):
        _set(loader, "persistent", "persistent_workers", persistent == "on")


def _vary_start(loader: Any, method: str) -> None:
    torch_processes = sys.modules["torch.multiprocessing"]
    context = loader.multiprocessing_context
    usual = multiprocessing.get_start_method(True) or multiprocessing.get_all_start_methods()[0]
    tell_setting(
        "start", "the start method", context.get_start_method() if context else usual, method
    )
    # That of fastai can only be read.
    is_loader = isinstance(loader, sys.modules["torch.utils.data"].DataLoader)
    holder = loader if is_loader else type(loader)
    holder.multiprocessing_context = torch_processes.get_context(method)


def _vary_settings(loader: Any) -> None:
    if pin := wanted("pin"):
        _set(loader, "pin", "pin_memory", pin == "on")
    if wanted("cuda-first"):
        tell("cuda-first", "CUDA is initialised before each loader starts")
        sys.modules["torch"].cuda.init()
    if loader.num_workers and (method := wanted("start")):
        _vary_start(loader, method)
    if loader.num_workers and (timeout := wanted("timeout")):
        _set(loader, "timeout", "timeout", float(timeout))
    if strategy := wanted("sharing"):
        tell("sharing", f"the sharing strategy is {strategy}")


def _once_for_each(vary: Any) -> Any:
    def apply(loader: Any) -> None:
        is_outermost = sys.modules["torch.utils.data"].get_worker_info() is None
        if is_outermost and not vars(loader).get(f"_loaderlab{vary.__name__}"):
            vars(loader)[f"_loaderlab{vary.__name__}"] = True
            with _hooks.guard:
                vary(loader)

    return apply


def _before_iter(kind: Any) -> None:
    real_iter, vary = kind.__iter__, _once_for_each(_vary_workers)

    @functools.wraps(real_iter)
    def start(self: Any) -> Any:
        vary(self)
        return real_iter(self)

    kind.__iter__ = start


def _fix_strategy(processes: Any) -> None:
    real_set = processes.set_sharing_strategy
    processes.set_sharing_strategy = lambda new_strategy: real_set(
        wanted("sharing") or new_strategy
    )
    _variations.apply(lambda: processes.set_sharing_strategy(processes.get_sharing_strategy()))


def install(dataloader: Any) -> None:
    """For the module torch.utils.data.dataloader."""
    base = dataloader._BaseDataLoaderIter
    real_init, vary = base.__init__, _once_for_each(_vary_settings)

    @functools.wraps(real_init)
    def init(self: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
        vary(loader)
        real_init(self, loader, *args, **kwargs)

    base.__init__ = init
    _before_iter(dataloader.DataLoader)
    after_import(
        "torchdata.stateful_dataloader.stateful_dataloader",
        lambda module: _before_iter(module.StatefulDataLoader),
    )
    # At its import, so that spawned workers have it too.
    after_import("torch.multiprocessing", _fix_strategy)
