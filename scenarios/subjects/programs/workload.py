"""What the frameworks' programs share: their options, and a consumer that stands for training."""

from __future__ import annotations

import argparse
import collections
import contextlib
import gc
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any


@contextlib.contextmanager
def lasting_imports() -> Iterator[None]:
    """Hides a framework's objects from the collector, which takes a fifth of a short trial."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def options(description: str | None) -> argparse.ArgumentParser:
    sys.audit("loaderlab.started")  # so that trials with other arguments can share a fork server
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--size", type=int, default=32)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--step-time", type=float, default=0, help="seconds to pause at each batch")
    parser.add_argument("--hold", type=int, default=0, help="how many batches to keep alive")
    parser.add_argument("--max-batches", type=int, default=0, help="leave after this many")
    return parser


def watched(loader: Iterable[Any], name: str, ids: Callable[[Any], Any]) -> Iterable[Any]:
    """Uses the package that ships beside the scenarios: the framework's environment has none."""
    sys.path.append(os.path.join(os.path.dirname(os.path.abspath(__file__)), "../../../python"))
    from loaderlab import watch

    return watch(loader, name, ids=ids)


class Consumer:
    """Stands for the training step."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.held: collections.deque[Any] = collections.deque(maxlen=args.hold)
        self.batches = 0

    def take(self, batch: object) -> bool:
        """Returns whether it wants another."""
        self.held.append(batch)
        self.batches += 1
        if self.batches == self.args.max_batches:
            return False
        time.sleep(self.args.step_time)
        return True


def consume(loader: Iterable[Any], args: argparse.Namespace) -> None:
    consumer = Consumer(args)
    for _ in range(args.epochs):
        for batch in loader:
            if not consumer.take(batch):
                return
