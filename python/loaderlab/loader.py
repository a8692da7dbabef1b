"""The reference loader, as an iterable of batches."""

from __future__ import annotations

import os
import sys
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from ._options import Options, c_string, whole_number
from ._session import Session
from ._session import Skip as Skip
from .batch import Batch
from .errors import OptionError, StateError

if TYPE_CHECKING:
    from typing import Literal

_STATE_VERSION = 1


class Info(NamedTuple):
    """What a loader has chosen, and what has happened since it was made."""

    samples: int
    workers: int
    mode: str
    transport: str
    device: str
    rank: int
    world_size: int
    ring_bytes: int
    skipped: int
    worker_restarts: int
    batches_copied: int


class Loader:
    """Batches of (images, labels) from folders, a list file, RecordIO or tar shards.

    Each `for` loop is one epoch. docs/python.md describes the options.
    """

    def __init__(
        self,
        path: str | bytes | os.PathLike[str],
        batch_size: int = 64,
        *,
        workers: int | None = None,
        mode: Literal["auto", "fork", "spawn", "thread", "inline"] = "auto",
        size: int = 224,
        augment: Literal["train", "eval", "none"] = "train",
        dtype: object = "float32",
        layout: Literal["NCHW", "NHWC"] = "NCHW",
        mean: Sequence[float] | float | None = None,
        std: Sequence[float] | float | None = None,
        exif_orientation: bool = False,
        scaled_decode: bool = False,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        on_bad: Literal["error", "skip"] = "error",
        max_skips: int | None = None,
        device: object = "cpu",
        root: str | bytes | os.PathLike[str] | None = None,
        encoding: str | None = None,
        transport: Literal["auto", "memfd", "posix"] = "auto",
        worker_timeout: float | None = 60.0,
        ring_batches: int | None = None,
        epochs: int | None = None,
    ) -> None:
        options = Options()
        options.set_numbers(31, batch_size=batch_size, size=size, workers=workers, rank=rank)
        options.set_numbers(31, world_size=world_size, ring_batches=ring_batches)
        options.set_numbers(63, max_skips=max_skips, epochs=epochs)
        options.set_numbers(64, seed=seed)
        options.set_flags(shuffle=shuffle, drop_last=drop_last)
        options.set_flags(exif_orientation=exif_orientation, scaled_decode=scaled_decode)
        options.set_words(mode=mode, transport=transport, on_bad=on_bad)
        options.set_words(augment=augment, dtype=dtype, layout=layout)
        options.set_strings(root=root, encoding=encoding, device=_device_name(device))
        options.set_channels(mean=mean, std=std)
        options.set_worker_timeout(worker_timeout)

        self.batch_size = batch_size
        self._session = Session(c_string("path", path), options.struct)
        weakref.finalize(self, self._session.close)
        self._length: int = self._session.info().batches_per_epoch
        self._loop = 0  # which iterator may go on
        self._looping_in: int | None = None  # its epoch, once it has asked for a batch
        self._resumed_in: int | None = None
        self._warn()

    def __len__(self) -> int:
        """The batches in a whole epoch: the same on every rank."""
        return self._length

    def __iter__(self) -> Iterator[Batch]:
        epoch = self.epoch
        if epoch == self._looping_in:  # the last loop was left early
            epoch += 1
            self._session.set_epoch(epoch)
        self._loop += 1
        self._looping_in = None
        self._session.skipped = []
        return _Epoch(self, self._loop, epoch)

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Loader cannot be pickled or copied: save its state_dict() instead")

    def close(self) -> None:
        """Ends the workers. Batches that are still in use stay valid."""
        self._session.close()

    @property
    def epoch(self) -> int:
        """The epoch that is under way, or else the next one."""
        return self._session.epoch()

    @property
    def classes(self) -> list[str]:
        """The class folders' names, by label; empty for other datasets."""
        return self._session.class_names()

    @property
    def skipped(self) -> list[Skip]:
        """The samples that the latest loop has left out."""
        return self._session.skipped

    @property
    def info(self) -> Info:
        info, native = self._session.info(), self._session.native
        words = {
            "mode": native.word("ll_mode", info.mode),
            "transport": native.word("ll_transport", info.transport),
            "device": "cpu" if info.device < 0 else f"cuda:{info.device}",
        }
        return Info._make(words.get(name, getattr(info, name)) for name in Info._fields)

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop that epoch. It keeps a place just loaded in the same epoch."""
        if whole_number("epoch", epoch, 63) != self._resumed_in:
            self._session.set_epoch(int(epoch))
            self._end_loop()

    def state_dict(self) -> dict[str, Any]:
        """The place after the last delivered batch, in plain values. Any rank's serves all."""
        return {"version": _STATE_VERSION, "position": self._session.save_state()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a saved place, at any world size and batch size."""
        members = state if isinstance(state, Mapping) else {}
        version, position = members.get("version"), members.get("position")
        if isinstance(version, int) and version > _STATE_VERSION:
            raise StateError(
                f"the state has version {version}, and this loaderlab reads up to "
                f"{_STATE_VERSION}: upgrade it",
                "state",
            )
        if version != _STATE_VERSION or not isinstance(position, str) or "\0" in position:
            raise StateError("this is not a state from Loader.state_dict()", "state")
        self._session.load_state(os.fsencode(position))
        self._end_loop()
        self._resumed_in = self.epoch

    def _end_loop(self) -> None:
        self._loop += 1
        self._looping_in = self._resumed_in = None

    def _next(self, loop: int, epoch: int) -> Batch | None:
        if loop != self._loop:
            raise OptionError(
                "a Loader serves one loop at a time, and this one was replaced by a later loop, "
                "set_epoch or load_state_dict",
                "argument",
            )
        self._looping_in, self._resumed_in = epoch, None
        while self.epoch == epoch:
            try:
                self._session.wait(epoch)
            finally:
                self._warn(stacklevel=4)
            batch = self._session.take(epoch)
            if batch is not None:
                return batch
        return None

    def _warn(self, stacklevel: int = 3) -> None:
        while self._session.warnings:
            warnings.warn(self._session.warnings.popleft(), stacklevel=stacklevel)


class _Epoch:
    """Not a generator, which an interrupt or a warning raised as an error would finish."""

    def __init__(self, loader: Loader, loop: int, epoch: int) -> None:
        self._loader, self._loop, self._epoch = loader, loop, epoch
        self._finished = False

    def __iter__(self) -> _Epoch:
        return self

    def __next__(self) -> Batch:
        batch = None if self._finished else self._loader._next(self._loop, self._epoch)
        if batch is None:
            self._finished = True
            raise StopIteration
        return batch


def _device_name(device: object) -> str | None:
    """Also takes a torch.device, or a CUDA device's number."""
    if device is None:
        return None
    # As in PyTorch, so that each rank gets the GPU that it chose with torch.cuda.set_device.
    torch_cuda = sys.modules.get("torch.cuda")
    if str(device) == "cuda" and torch_cuda and torch_cuda.is_initialized():
        device = torch_cuda.current_device()
    return f"cuda:{device}" if isinstance(device, int) else str(device)
