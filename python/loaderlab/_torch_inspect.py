"""What `--inspect` needs from inside a DataLoader's workers: their draws and their shuffles."""

from __future__ import annotations

import contextlib
import functools
import numbers
import os
import random
import sys
import threading
from typing import Any

from . import _draws, _hooks, ledger
from ._imports import after_import
from ._torch_samples import inherited

_KEY = "loaderlab_stream"
_fetching = threading.local()  # its `stream` is the one whose shuffle is yet to be noted


def begin_epoch(stream: str) -> None:
    """For the fetchers that are made next, here or in new workers."""
    inherited()[_KEY] = stream


def _note_draws(stream: str, dataset: Any, index: Any) -> None:
    first = index[0] if isinstance(index, list) and index else index
    if not isinstance(first, numbers.Integral):
        return
    # The script never asked for these samples, so it must not hear of one that fails.
    with contextlib.suppress(Exception):
        states = _draws.states_of(dataset)
        worker = sys.modules["torch.utils.data"].get_worker_info()
        with _hooks.guard:
            ledger.note("draws", stream, worker=worker.id if worker else 0, states=states)


def _noting_shuffle(real: Any) -> Any:
    @functools.wraps(real)
    def shuffle(*args: Any, **kwargs: Any) -> Any:
        if stream := vars(_fetching).pop("stream", None):
            with _hooks.guard:
                ledger.note("shuffles", stream)
        return real(*args, **kwargs)

    return shuffle


def _notice_numpy_shuffles(numpy: Any) -> None:
    names = ("shuffle", "permutation")
    methods = {name: _noting_shuffle(getattr(numpy.Generator, name)) for name in names}
    noting = type("Generator", (numpy.Generator,), methods)  # its own methods cannot be replaced
    real_default = numpy.default_rng

    @functools.wraps(real_default)
    def default_rng(*args: Any, **kwargs: Any) -> Any:
        generator = real_default(*args, **kwargs)
        return noting(generator.bit_generator) if vars(_fetching) else generator

    numpy.default_rng = default_rng
    for name in names:
        setattr(numpy, name, _noting_shuffle(getattr(numpy, name)))


def _notice_shuffles() -> None:
    random.Random.shuffle = _noting_shuffle(random.Random.shuffle)  # type: ignore[method-assign]
    random.shuffle = vars(random)["_inst"].shuffle
    after_import("numpy.random", _notice_numpy_shuffles)


def _at_first_fetch(fetcher: Any, looks_at_draws: bool) -> None:
    """A worker makes a fetcher for each epoch. A stream may shuffle as that is made, or later."""
    real_init, real_fetch = fetcher.__init__, fetcher.fetch

    def attend(stream: str | None, work: Any, *args: Any, **kwargs: Any) -> Any:
        if stream and not looks_at_draws:
            _fetching.stream = stream
        try:
            return work(*args, **kwargs)
        finally:
            vars(_fetching).clear()

    @functools.wraps(real_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        self._loaderlab_stream = inherited().get(_KEY)
        attend(self._loaderlab_stream, real_init, self, *args, **kwargs)

    @functools.wraps(real_fetch)
    def fetch(self: Any, index: Any) -> Any:
        stream = vars(self).pop("_loaderlab_stream", None)
        if stream and looks_at_draws:
            _note_draws(stream, self.dataset, index)
        return attend(stream, real_fetch, self, index)

    fetcher.__init__, fetcher.fetch = init, fetch


def install(fetch: Any) -> None:
    """Wraps the fetchers of the module torch.utils.data._utils.fetch."""
    if os.environ.get("LOADERLAB_DRAWS"):
        _at_first_fetch(fetch._MapDatasetFetcher, looks_at_draws=True)
    if os.environ.get("LOADERLAB_SHUFFLES"):
        _notice_shuffles()
        _at_first_fetch(fetch._IterableDatasetFetcher, looks_at_draws=False)
