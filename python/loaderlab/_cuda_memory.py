"""Which storages count as the simulated device's, and which as pinned. All are on the host."""

from __future__ import annotations

import sys
from typing import Any

torch: Any = sys.modules["torch"]

_WeakStorage = torch.multiprocessing.reductions.StorageWeakRef
_storage_of = getattr(torch._C._TensorBase, "untyped_storage", None) or torch.Tensor._storage
_FEWEST_TO_SWEEP = 256
_PEAK_TOLERANCE = 1.25  # an exact peak would take a sweep for each allocation


def storage_of(tensor: Any) -> Any:
    """None for a tensor that has none of its own, such as a sparse one."""
    with torch._C.DisableTorchFunction():
        try:
            return _storage_of(tensor) if tensor.is_cpu else None
        except RuntimeError:
            return None


class Storages:
    """A weak set. A mark on the storage holds for every view, and for a Parameter made of one."""

    def __init__(self) -> None:
        # By address, which the weak reference keeps from being used again. No lock guards this,
        # as a fork or a signal handler could find it held.
        self._known: dict[int, tuple[Any, int]] = {}
        self._sweep_at = _FEWEST_TO_SWEEP
        self._most = 0  # bytes, if none has died since the last sweep
        self.peak = 0

    def __bool__(self) -> bool:
        return bool(self._known)

    def __contains__(self, storage: Any) -> bool:
        return storage is not None and storage._cdata in self._known

    def holds(self, tensor: Any) -> bool:
        return bool(self._known) and storage_of(tensor) in self

    def add(self, storage: Any) -> None:
        if storage is not None and storage not in self:
            self._known[storage._cdata] = _WeakStorage(storage), storage.nbytes()
            self._most += storage.nbytes()
            if len(self._known) > self._sweep_at or self._most > self.peak * _PEAK_TOLERANCE:
                self.size()

    def size(self) -> int:
        """The bytes of those that are alive. The others are forgotten."""
        total = 0
        for address, (reference, size) in self._known.copy().items():
            if reference.expired():
                self._known.pop(address, None)
            else:
                total += size
        self._sweep_at = max(_FEWEST_TO_SWEEP, 2 * len(self._known))
        self._most, self.peak = total, max(self.peak, total)
        return total


on_device, pinned = Storages(), Storages()
