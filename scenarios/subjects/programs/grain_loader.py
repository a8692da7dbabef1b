"""Grain's Dataset API over class folders, with prefetching in worker processes."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import Any, cast

import resumable
import workload

with workload.lasting_imports():
    import grain
    import photos
    from absl import flags


class Job(resumable.Job):
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.source = args, photos.Samples(args.data, args.size)
        self.saved: object = None

    def __iter__(self) -> Iterator[Any]:
        shuffled = grain.MapDataset.source(self.source).shuffle(seed=self.epoch)
        # Its default reads 500 samples ahead in each worker, which is all that the suite has.
        reading = grain.ReadOptions(num_threads=2, prefetch_buffer_size=2 * self.args.batch)
        batches = shuffled.to_iter_dataset(reading).batch(self.args.batch)
        self.iterator = iter(batches.mp_prefetch(grain.MultiprocessingOptions(self.args.workers)))
        if self.saved is not None:
            self.iterator.set_state(self.saved)
            self.saved = None
        return cast("Iterator[Any]", self.iterator)

    def save(self) -> object:
        return self.iterator.get_state()

    def restore(self, state: Any, batches: int) -> None:
        self.saved = state


def main() -> None:
    args = resumable.parse(workload.options(__doc__))
    flags.FLAGS.mark_as_parsed()  # as absl.app.run would
    resumable.train(Job(args), "grain", args)


if __name__ == "__main__":
    main()
