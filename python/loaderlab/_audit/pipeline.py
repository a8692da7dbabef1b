"""Drives a pipeline as a training loop would. This runs in the process of one case."""

from __future__ import annotations

import contextlib
import inspect
import pickle
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .case import END, NEW, Cut
from .finding import Unusable
from .samples import Item, item_of

STATE_METHODS = (("state_dict", "load_state_dict"), ("get_state", "set_state"))
SAMPLER_PATHS = ("sampler", "batch_sampler", "batch_sampler.sampler")


class NoState(Exception):
    """The methods are there, but say that this pipeline keeps no state."""


class Plan(NamedTuple):
    epochs: range
    most_items: int  # of an epoch
    state: bytes | None = None  # to go on from
    epoch_first: bool = False
    saves: tuple[Cut, ...] = ()  # their items count from where this process starts
    stops_at_save: bool = False
    most_seconds: float = float("inf")  # of an epoch


class Traits(NamedTuple):
    state: str  # who keeps it, in words; or ""
    has_set_epoch: bool
    is_iterator: bool
    batch_size: int | None
    workers: int
    keeps_last: bool  # it says that it drops no last batch
    says_shuffle: bool  # its sampler does


class Run(NamedTuple):
    epochs: list[list[Item]]
    ended: bool  # every epoch did
    states: list[bytes]
    traits: Traits


def look_up(thing: Any, path: str) -> Any:
    try:
        for name in path.split("."):
            thing = getattr(thing, name)
    except Exception:  # a property may raise anything
        return None
    return thing


def takes(method: Any, *arguments: object) -> bool:
    try:
        inspect.signature(method).bind(*arguments)
    except TypeError:
        return False
    except ValueError:  # it is written in C
        pass
    return True


def state_methods(thing: Any) -> tuple[str, str] | None:
    for save, load in STATE_METHODS:
        if takes(look_up(thing, save)) and takes(look_up(thing, load), None):
            return save, load
    return None


class Pipeline:
    """`step` is told what is about to be done, so that a failure or a hang can be placed."""

    def __init__(self, source: Any, step: Callable[[str], None]) -> None:
        self.source, self.step = source, step
        self.iterator: Any = None
        self.samplers = [look_up(source, path) for path in SAMPLER_PATHS]
        sizes = [look_up(source, path) for path in ("batch_size", "batch_sampler.batch_size")]
        self.batch_size = next((size for size in sizes if isinstance(size, int)), None)

    def keeper(self) -> Any:
        return next(filter(state_methods, [self.source, self.iterator, *self.samplers]), None)

    def epoch_setters(self) -> list[Any]:
        """The outermost alone, since passing the epoch on is then its job."""
        for things in ([self.source], [*self.samplers, look_up(self.source, "dataset")]):
            found = {id(t): t for t in things if takes(look_up(t, "set_epoch"), 0)}
            if found:
                return list(found.values())
        return []

    def set_epoch(self, epoch: int) -> None:
        self.step(f"set_epoch({epoch})")
        for thing in self.epoch_setters():
            thing.set_epoch(epoch)

    def start(self, epoch: int) -> None:
        self.step("iter()")
        self.iterator = iter(self.source)
        if not self.epoch_setters() and takes(look_up(self.iterator, "set_epoch"), 0):
            self.iterator.set_epoch(epoch)

    def save(self) -> bytes:
        keeper = self.keeper()
        method = (state_methods(keeper) or STATE_METHODS[0])[0]
        self.step(f"{method}()")
        try:
            state = getattr(keeper, method)()
        except NotImplementedError as error:
            raise NoState(f"its {method}() is not implemented") from error
        except AttributeError as error:
            # A wrapper has asked what it wraps, which keeps no state.
            inner = getattr(error, "obj", None)
            if inner is keeper or not hasattr(inner, "__iter__") or "state" not in str(error):
                raise
            raise NoState(f"it wraps a {type(inner).__name__}, which keeps no state") from error
        self.step("pickling the state")
        return pickle.dumps(state)

    def load(self, pickled: bytes) -> None:
        self.step("unpickling the state")
        state, keeper = pickle.loads(pickled), self.keeper()
        method = (state_methods(keeper) or STATE_METHODS[0])[1]
        self.step(f"{method}()")
        getattr(keeper, method)(state)

    def resume(self, plan: Plan, state: bytes, keeper: str) -> None:
        epoch = plan.epochs[0]
        if keeper == "iterator" or plan.epoch_first:
            self.set_epoch(epoch)
        if keeper == "iterator":
            self.start(epoch)
        self.load(state)
        if keeper != "iterator" and not plan.epoch_first:
            self.set_epoch(epoch)

    def items(self, epoch: int) -> Iterator[Item]:
        count = 0
        while True:
            count += 1
            self.step(f"next() number {count} of epoch {epoch}")
            try:
                value = next(self.iterator)
            except StopIteration:
                return
            yield item_of(value, self.batch_size)

    def traits(self) -> Traits:
        keeper, workers = self.keeper(), look_up(self.source, "num_workers")
        role = "object" if keeper is self.source else "iterator"
        return Traits(
            "" if keeper is None else role if keeper is self.iterator else "object",
            bool(self.epoch_setters()) or takes(look_up(self.iterator, "set_epoch"), 0),
            hasattr(type(self.source), "__next__"),
            self.batch_size,
            workers if isinstance(workers, int) else 0,
            look_up(self.source, "drop_last") is False and self.samplers[0] is not None,
            any(look_up(sampler, "shuffle") is True for sampler in self.samplers),
        )


def make_pipeline(make: Callable[[], Any], step: Callable[[str], None]) -> Pipeline:
    source = make()
    is_iterable = hasattr(type(source), "__iter__") or hasattr(type(source), "__getitem__")
    if not is_iterable or isinstance(source, (str, bytes, dict)):
        with contextlib.suppress(AttributeError):
            source.close()  # a coroutine
        what = "None" if source is None else f"an object of type {type(source).__name__}"
        raise Unusable(f"returned {what}, and must return an iterable of samples or batches")
    return Pipeline(source, step)


def read_epochs(
    make: Callable[[], Any], step: Callable[[str], None], plan: Plan, keeper: str
) -> Run:
    pipeline = make_pipeline(make, step)
    epochs: list[list[Item]] = []
    states: list[bytes] = []
    saves = list(plan.saves)

    def reach(cut: Cut) -> bool:
        """Saves what is due by now. True if that was all that this process is for."""
        while saves and saves[0] <= cut:
            states.append(pipeline.save())
            del saves[0]
        return plan.stops_at_save and not saves

    def read_epoch(epoch: int, items: list[Item]) -> bool:
        pipeline.iterator = None
        if plan.state is not None and epoch == plan.epochs[0]:
            pipeline.resume(plan, plan.state, keeper)
        else:
            pipeline.set_epoch(epoch)
        if keeper != "iterator" and reach(Cut(epoch, NEW)):
            return False
        if pipeline.iterator is None:
            pipeline.start(epoch)
        if reach(Cut(epoch, 0)):
            return False
        deadline = float("inf")
        for item in pipeline.items(epoch):
            items.append(item)
            deadline = min(deadline, time.monotonic() + plan.most_seconds)
            if reach(Cut(epoch, len(items))) or len(items) >= plan.most_items:
                return False
            if time.monotonic() > deadline:
                return False
        reach(Cut(epoch, END))
        return True

    ended = True
    for epoch in plan.epochs:
        epochs.append([])
        ended = read_epoch(epoch, epochs[-1])
        if not ended:
            break
    # Shutting its workers down may take seconds, and the process is about to be ended anyway.
    KEPT_ALIVE.append(pipeline)
    return Run(epochs, ended, states, pipeline.traits())


KEPT_ALIVE: list[Pipeline] = []
