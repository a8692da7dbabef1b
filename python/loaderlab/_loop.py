"""The ledger's side of a loop over any framework's loader, whose samples have no IDs."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import Any

from . import _facts, _hooks, _nesting, _randomness
from ._epoch import Epoch, Epochs
from ._variations import tell_setting, wanted
from .digest import digest_batch, digest_sample
from .ledger import NO_ID, PASSES, SHARES_DRAWS


def as_samples(samples: Iterable[object]) -> list[tuple[str, ...]]:
    return [("sample", NO_ID, digest_sample(sample)) for sample in samples]


def as_sample(sample: object) -> list[tuple[str, ...]]:
    return as_samples([sample])


def as_batch(batch: object, count: int | None = None) -> list[tuple[str, ...]]:
    return [("sample", NO_ID, digest) for digest in digest_batch(batch, count)]


def varied_workers(setting: str, old: object) -> int | None:
    """The number that `--vary` wants in place of `old`, for a loader that is being built."""
    with _hooks.guard:
        if (workers := wanted("workers")) and _nesting.is_outermost():
            tell_setting("workers", setting, old, int(workers))
            return int(workers)
    return None


class Pass:
    """What a framework tells of a pass over one loader. It must hold on to neither."""

    def __init__(self, framework: str, kind: str) -> None:
        self.framework, self.kind = framework, kind
        self.facts = _facts.Facts()
        self.features: list[str] = []  # beyond those of every loop
        self.batches: int | None = None
        self.can_end = True  # by StopIteration
        self.passes = 1  # over all of its data, as by `repeat`; 0 if that has no end
        self.resumes = False  # it goes on from a saved state
        self.finish: Callable[[Any], Any] = lambda item: item  # its errors are the loader's
        self.view: Callable[[Any], Any] = lambda item: item  # in types that can be digested
        self.lines: Callable[[Any], list[tuple[str, ...]]] = as_batch  # of that view


class _Loader:
    def __init__(self, plan: Pass) -> None:
        self.group = f"{plan.kind} {plan.facts.shuffles} {_facts.call_site()}"
        self.failed: Loop | None = None
        self._epochs: Epochs | None = None

    def epochs(self, plan: Pass) -> Epochs:
        if self._epochs is None or not self._epochs.stream.is_ours:
            features = ["pacing", *(["leaves-epochs"] if plan.can_end else []), *plan.features]
            traits = [SHARES_DRAWS] if _randomness.is_wanted() else []
            traits += [f"{PASSES}{plan.passes}"] if plan.passes != 1 else []
            self._epochs = Epochs(plan.kind, ",".join(traits) or None, plan.framework, features)
        return self._epochs


# By id, and not in the objects themselves, which the script may compare, copy or pickle.
_loaders: dict[int, _Loader] = {}


class Loop:
    """One iterator. It writes nothing until the script itself asks it for a batch."""

    def __init__(self, loader: object, plan: Pass) -> None:
        if id(loader) not in _loaders:
            weakref.finalize(loader, _loaders.pop, id(loader), None)
            _loaders[id(loader)] = _Loader(plan)
        self._loader, self.plan = _loaders[id(loader)], plan
        plan.facts.group = self._loader.group
        self._epoch: Epoch | None = None
        self._is_complete = False
        self._earlier: Loop | None = None

    def take(self, iterator: object, real_next: Callable[[Any], Any]) -> Any:
        if not _hooks.is_watching():
            return real_next(iterator)
        return _hooks.next_batch(self, iterator, lambda each: self.plan.finish(real_next(each)))

    def rewind(self) -> None:
        """What comes next is another epoch."""
        if self._epoch:
            self._epoch, self.plan.facts = None, self.plan.facts.again()

    def resume(self) -> None:
        """The iterator was given a saved state."""
        self.plan.resumes, self.plan.facts.covers = True, ""

    def _current(self) -> Epoch:
        if self._epoch is None:
            plan, failed = self.plan, self._loader.failed
            self._is_complete, self._loader.failed = False, None
            if plan.resumes and failed and failed._epoch:
                # To go back to a saved state after an error is to go on with that epoch, which
                # would be left if its first loop were dropped.
                self._epoch, self._earlier = failed._epoch, failed
            else:
                self._epoch = self._loader.epochs(plan).begin(self, plan.batches, plan.facts)
        return self._epoch

    def wait(self) -> bool:
        if self.plan.can_end and self._current().is_cut():
            return False
        self._current().wait()
        return True

    def deliver(self, iterator: Any, batch: object) -> None:
        if self._is_complete:  # it has begun again by itself
            self.rewind()
        if self._loader.failed is self:
            self._loader.failed = None
        view = self.plan.view(batch)
        self._current().deliver(self.plan.lines(view), view)

    def complete(self) -> None:
        if self._epoch:
            self._epoch.complete()
            self._is_complete = True

    def fail(self, iterator: Any, error: Exception) -> None:
        if self._is_complete:
            self.rewind()
        self._current().fail()
        self._loader.failed = self

    def interrupt(self) -> None:
        if self._epoch:
            self._epoch.end_wait()
