"""The training loop of the loaders that have a checkpoint."""

from __future__ import annotations

import abc
import argparse
import os
import pickle
from collections.abc import Iterator
from typing import Any, cast

import workload


class Job(abc.ABC):
    """Each loop over it is the epoch `epoch`. A batch is a dict of `id`, `image` and `label`."""

    epoch = 0

    @abc.abstractmethod
    def __iter__(self) -> Iterator[Any]: ...

    @abc.abstractmethod
    def save(self) -> object: ...

    @abc.abstractmethod
    def restore(self, state: Any, batches: int) -> None:
        """`epoch` is the one in which the state was saved, after so many batches in all."""


class StateDictJob(Job):
    """For a loader with `state_dict`."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __iter__(self) -> Iterator[Any]:
        return cast("Iterator[Any]", iter(self.loader))

    def save(self) -> object:
        return self.loader.state_dict()

    def restore(self, state: Any, batches: int) -> None:
        self.loader.load_state_dict(state)


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("--checkpoint", help="go on from this file, and keep it up to date")
    parser.add_argument("--checkpoint-every", type=int, default=1, help="in batches")
    return parser.parse_args()


def write_checkpoint(path: str, job: Job, batches: int) -> None:
    with open(f"{path}.partial", "wb") as file:
        pickle.dump((job.epoch, batches, job.save()), file)
    os.replace(file.name, path)


def train(job: Job, name: str, args: argparse.Namespace) -> None:
    batches = 0
    if args.checkpoint and os.path.exists(args.checkpoint):
        with open(args.checkpoint, "rb") as file:
            job.epoch, batches, state = pickle.load(file)
        job.restore(state, batches)
    loader = workload.watched(job, name, lambda batch: batch["id"])
    consumer = workload.Consumer(args)
    while job.epoch < args.epochs:
        for batch in loader:
            batches += 1
            if args.checkpoint and batches % args.checkpoint_every == 0:
                write_checkpoint(args.checkpoint, job, batches)
            if not consumer.take(batch):
                return
        job.epoch += 1
