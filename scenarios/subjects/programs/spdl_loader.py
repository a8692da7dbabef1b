"""An SPDL pipeline over class folders, whose threads decode with Pillow."""

from __future__ import annotations

import argparse
import random
from collections.abc import Iterator
from typing import Any

import workload

with workload.lasting_imports():
    import numpy
    import photos
    from spdl.pipeline import PipelineBuilder


def collate(samples: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: numpy.stack([sample[name] for sample in samples]) for name in samples[0]}


class Batches:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.samples = args, photos.Samples(args.data, args.size)
        self.random = random.Random(0)

    def __iter__(self) -> Iterator[Any]:
        threads = max(self.args.workers, 1)
        pipeline = (
            PipelineBuilder()
            .add_source(self.random.sample(range(len(self.samples)), len(self.samples)))
            .pipe(self.samples.__getitem__, concurrency=threads, output_order="input")
            .aggregate(self.args.batch)
            .pipe(collate)
            .add_sink(2)
            .build(num_threads=threads, **({"max_failures": 0} if self.args.strict else {}))
        )
        with pipeline.auto_stop(timeout=self.args.timeout):
            yield from pipeline.get_iterator(timeout=self.args.timeout)


def main() -> None:
    parser = workload.options(__doc__)
    parser.add_argument("--strict", action="store_true", help="stop at a stage's first failure")
    parser.add_argument("--timeout", type=float)
    args = parser.parse_args()
    workload.consume(workload.watched(Batches(args), "spdl", lambda batch: batch["id"]), args)


if __name__ == "__main__":
    main()
