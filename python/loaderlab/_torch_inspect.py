"""What `--inspect` needs from inside a DataLoader's workers: their draws and their shuffles."""

from __future__ import annotations

import contextlib
import functools
import numbers
import random
import sys
import threading
from collections.abc import Iterator
from typing import Any

from . import _draws, _facts, _hooks, _variations, ledger
from ._imports import after_import
from ._torch_samples import inherited

_KEY = "loaderlab_stream"
_fetching = threading.local()  # its `stream` is the one whose shuffle is yet to be noted


def begin_epoch(stream: str) -> None:
    """For the fetchers that are made next, here or in new workers."""
    inherited()[_KEY] = stream


@contextlib.contextmanager
def noting_shuffles(stream: str | None) -> Iterator[None]:
    """A shuffle in here is taken for that stream's."""
    if not stream or not _facts.is_inspected("shuffle"):
        yield
        return
    _fetching.stream = stream
    try:
        with _noting_permutations():
            yield
    finally:
        vars(_fetching).clear()


class _Collated:
    """Pairs of samples as a collate_fn makes them, since that may mask or mix them at random."""

    def __init__(self, dataset: Any, collate: Any) -> None:
        self._dataset, self._collate = dataset, collate

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: int) -> Any:
        return self._collate([self._dataset[index], self._dataset[(index + 1) % len(self)]])


def _find_states(fetcher: Any) -> dict[str, str]:
    is_plain = fetcher.collate_fn is sys.modules["torch.utils.data"].default_collate
    if fetcher.auto_collation and not is_plain:
        with contextlib.suppress(Exception):  # it may take only samples of one size
            return _draws.states_of(_Collated(fetcher.dataset, fetcher.collate_fn))
    return _draws.states_of(fetcher.dataset)


def _note_draws(stream: str, fetcher: Any, index: Any) -> None:
    first = index[0] if isinstance(index, list) and index else index
    if not isinstance(first, numbers.Integral):
        return
    # The script never asked for these samples, so it must not hear of one that fails.
    with contextlib.suppress(Exception):
        states = _find_states(fetcher)
        worker = sys.modules["torch.utils.data"].get_worker_info()
        # Without workers, only the script's own seeding can bring a state back.
        number, seed = (worker.id, str(worker.seed)) if worker else (0, "")
        with _hooks.guard:
            ledger.note("draws", stream, worker=number, seed=seed, states=states)


def _noting_shuffle(real: Any) -> Any:
    @functools.wraps(real)
    def shuffle(*args: Any, **kwargs: Any) -> Any:
        if stream := vars(_fetching).pop("stream", None):
            with _hooks.guard:
                ledger.note("shuffles", stream)
        return real(*args, **kwargs)

    return shuffle


@contextlib.contextmanager
def _noting_permutations() -> Iterator[None]:
    """Only for the moment, since TorchScript knows PyTorch's functions by their identity."""
    torch: Any = sys.modules["torch"]
    real = torch.randperm
    _notice_calls("randperm", torch)
    try:
        yield
    finally:
        torch.randperm = real


def _notice_calls(name: str, module: Any) -> None:
    setattr(module, name, _noting_shuffle(getattr(module, name)))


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
        _notice_calls(name, numpy)


def _notice_shuffles() -> None:
    random.Random.shuffle = _noting_shuffle(random.Random.shuffle)  # type: ignore[method-assign]
    random.shuffle = vars(random)["_inst"].shuffle
    after_import("numpy.random", _notice_numpy_shuffles)
    after_import("webdataset.filters", functools.partial(_notice_calls, "pick"))


def _at_first_fetch(fetcher: Any, looks_at_draws: bool) -> None:
    """A worker makes a fetcher for each epoch. A stream may shuffle as that is made, or later."""
    real_init, real_fetch = fetcher.__init__, fetcher.fetch

    @functools.wraps(real_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        self._loaderlab_stream = inherited().get(_KEY)
        with noting_shuffles(None if looks_at_draws else self._loaderlab_stream):
            real_init(self, *args, **kwargs)

    @functools.wraps(real_fetch)
    def fetch(self: Any, index: Any) -> Any:
        stream = vars(self).pop("_loaderlab_stream", None)
        if stream and looks_at_draws:
            _note_draws(stream, self, index)
        with noting_shuffles(None if looks_at_draws else stream):
            return real_fetch(self, index)

    fetcher.__init__, fetcher.fetch = init, fetch


def install(fetch: Any) -> None:
    """Wraps the fetchers of the module torch.utils.data._utils.fetch."""

    def look_at_draws() -> None:
        if _facts.is_inspected("draws"):
            _at_first_fetch(fetch._MapDatasetFetcher, looks_at_draws=True)

    _variations.apply(look_at_draws)
    if _facts.is_inspected("shuffle"):
        _notice_shuffles()
        _at_first_fetch(fetch._IterableDatasetFetcher, looks_at_draws=False)
