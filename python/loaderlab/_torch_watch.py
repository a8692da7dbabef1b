"""`run --watch torch`: a ledger stream for every DataLoader, with dataset indices as IDs.

Only the consumer's side of the iterator is wrapped, so workers, queues and collation are
PyTorch's own. The private names used here are the same from PyTorch 1.13 to 2.x.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import weakref
from typing import Any

from ._epoch import Epochs
from .digest import digest_batch, digest_sample
from .ledger import NO_ID

_MAP_STYLE = 0  # _DatasetKind.Map
_MOST_SAMPLERS = 8

_loaders: weakref.WeakKeyDictionary[Any, Epochs] = weakref.WeakKeyDictionary()
_loops: weakref.WeakKeyDictionary[Any, _Loop] = weakref.WeakKeyDictionary()


def _samplers(loader: Any) -> list[Any]:
    """The source of the indices, and each that it wraps, as a BatchSampler does."""
    chain = [loader._index_sampler]
    while len(chain) < _MOST_SAMPLERS and hasattr(chain[-1], "sampler"):
        chain.append(chain[-1].sampler)
    return chain


def _pads(samplers: list[Any]) -> range:
    """DistributedSampler repeats samples at the end to keep ranks even: where, on this one."""
    for sampler in samplers:
        if isinstance(sampler, sys.modules["torch.utils.data"].DistributedSampler):
            with contextlib.suppress(AttributeError, TypeError):  # a subclass with other ways
                share = range(sampler.rank, len(sampler.dataset), sampler.num_replicas)
                return range(len(share), len(sampler))
    return range(0)


def _length(sized: Any) -> int | None:
    try:
        return len(sized)
    except Exception:  # a plain loop never asks, so a __len__ that fails goes unnoticed
        return None


def _index_text(index: Any) -> str:
    text = str(index.tolist() if hasattr(index, "tolist") else index)
    return NO_ID if " at 0x" in text else text


class _Loop:
    """Matches each batch of one iterator with the indices that were asked for.

    Of the loader it reads only what PyTorch's iterator does: fastai passes one of its own.
    """

    def __init__(self, loader: Any) -> None:
        epochs = _loaders.get(loader)
        if epochs is None or not epochs.stream.is_ours:
            epochs = _loaders[loader] = Epochs(type(loader.dataset).__name__)
        samplers = _samplers(loader)
        self._indexed = loader._dataset_kind == _MAP_STYLE
        # A draw with replacement repeats samples on purpose, so its indices identify nothing.
        self._named = self._indexed and not any(getattr(s, "replacement", False) for s in samplers)
        self._batched = loader._auto_collation
        self._pads = _pads(samplers)
        self._drawn = 0
        self._tasks: dict[int, list[tuple[str, str]]] = {}  # each one's verbs and IDs
        self._failed: list[tuple[str, ...]] = []
        self._batches = _length(loader) if self._indexed else None
        # YOLO and timm keep one iterator over an endless sampler, and count out each epoch.
        self._repeats = bool(self._batches) and not hasattr(samplers[0], "__len__")
        self._epochs = epochs
        self.epoch = epochs.begin(self, self._batches)

    def note_task(self, iterator: Any, index: Any) -> None:
        if self._batched and not hasattr(index, "__len__"):
            return  # looking at a lazy batch of indices would use it up
        is_many = self._batched or isinstance(index, list) or getattr(index, "ndim", 0) == 1
        samples = []
        for one in index if is_many else [index]:
            is_pad = self._pads and self._drawn % self._pads.stop in self._pads
            samples.append(
                ("pad" if is_pad else "sample", _index_text(one) if self._named else NO_ID)
            )
            self._drawn += 1
        self._tasks[getattr(iterator, "_send_idx", 0)] = samples

    def _finished_task(self, iterator: Any) -> list[tuple[str, str]]:
        """The task that PyTorch has just struck off its list, which need not be the oldest."""
        outstanding = getattr(iterator, "_task_info", ())
        finished = [self._tasks.pop(task) for task in list(self._tasks) if task not in outstanding]
        return finished[-1] if finished else []

    def wait(self) -> None:
        # A script that catches a batch's error and asks for the next has left it out on purpose.
        self.epoch.declare(self._failed)
        self._failed = []
        if self._repeats and self.epoch.has_all_batches:
            self.epoch = self._epochs.begin(self, self._batches)
        self.epoch.wait()

    def fail(self, iterator: Any, error: Exception) -> None:
        names = [name for verb, name in self._finished_task(iterator) if verb == "sample"]
        self._failed = [("skip", name, type(error).__name__) for name in names if self._indexed]
        self.epoch.fail()

    def deliver(self, iterator: Any, batch: object) -> None:
        samples = self._finished_task(iterator)
        if not self._batched and len(samples) <= 1:
            digests = [digest_sample(batch)]
        else:
            digests = digest_batch(batch, len(samples) or None)
        if len(digests) != len(samples):  # the last of an iterable, or collate_fn dropped some
            samples = [("sample", NO_ID)] * len(digests)
        self.epoch.deliver((*sample, digest) for sample, digest in zip(samples, digests))


def _begin(iterator: Any, loader: Any) -> None:
    # A DataLoader inside a worker is part of that worker's dataset.
    if sys.modules["torch.utils.data"].get_worker_info() is None:
        _loops[iterator] = _Loop(loader)


def install(dataloader: Any) -> None:
    """Wraps the iterators of the module torch.utils.data.dataloader."""
    base = dataloader._BaseDataLoaderIter
    real_init, real_reset = base.__init__, base._reset
    real_next_index, real_next = base._next_index, base.__next__

    @functools.wraps(real_init)
    def init(self: Any, loader: Any, *args: Any, **kwargs: Any) -> None:
        _begin(self, loader)
        real_init(self, loader, *args, **kwargs)

    @functools.wraps(real_reset)
    def reset(self: Any, loader: Any, first_iter: bool = False) -> None:
        if not first_iter:  # persistent workers begin another epoch
            _begin(self, loader)
        real_reset(self, loader, first_iter)

    @functools.wraps(real_next_index)
    def next_index(self: Any) -> Any:
        index = real_next_index(self)
        if self in _loops:
            _loops[self].note_task(self, index)
        return index

    @functools.wraps(real_next)
    def next_batch(self: Any) -> Any:
        loop = _loops.get(self)
        if loop is None:
            return real_next(self)
        loop.wait()
        try:
            batch = real_next(self)
        except StopIteration:
            loop.epoch.complete()
            raise
        except Exception as error:
            loop.fail(self, error)
            raise
        except BaseException:  # an interrupt
            loop.epoch.end_wait()
            raise
        loop.deliver(self, batch)
        return batch

    base.__init__, base._reset = init, reset
    base._next_index, base.__next__ = next_index, next_batch
