"""The simulated device's storages as they are saved, loaded and sent to other processes."""

from __future__ import annotations

import ctypes
import sys
from multiprocessing.reduction import ForkingPickler
from typing import Any

from . import _cuda_state as state
from ._cuda_memory import on_device
from ._cuda_tensors import as_cuda

torch: Any = sys.modules["torch"]
Storage = torch.UntypedStorage

_BEFORE_PYTORCHS_OWN = 1


def _allocate(size: int, device: Any) -> Any:
    state.select(as_cuda(device).index)
    state.call("cudaMalloc", size)
    storage = Storage(size)
    on_device.add(storage)
    return storage


def _to_device(storage: Any, device: Any = None, *args: Any, **kwargs: Any) -> Any:
    if storage in on_device:
        return storage
    copy = _allocate(storage.nbytes(), "cuda" if device is None else device)
    state.call("cudaMemcpyAsync")
    return copy.copy_(storage)


def _tag(storage: Any) -> str | None:
    return f"cuda:{state.index}" if storage in on_device else None


def _restore(storage: Any, location: str) -> Any:
    return _to_device(storage, location) if as_cuda(location) else None


def _receive(data: bytes) -> Any:
    state.initialize()
    storage = Storage(len(data))
    ctypes.memmove(storage.data_ptr(), data, len(data))
    on_device.add(storage)
    return storage


def install() -> None:
    real_new_shared = Storage._new_shared
    real_reduce = torch.multiprocessing.reductions.reduce_storage

    def new_shared(size: int, *, device: Any = "cpu") -> Any:
        return _allocate(size, device) if as_cuda(device) else real_new_shared(size, device=device)

    # By value, since device memory takes no room in /dev/shm.
    def reduce(storage: Any) -> Any:
        if storage not in on_device:
            return real_reduce(storage)
        return _receive, (ctypes.string_at(storage.data_ptr(), storage.nbytes()),)

    Storage.cuda = _to_device
    Storage._new_shared = staticmethod(new_shared)
    ForkingPickler.register(Storage, reduce)
    torch.serialization.register_package(_BEFORE_PYTORCHS_OWN, _tag, _restore)
