"""What the programs that read shards of rows share: their options, and the loop over the rows."""

from __future__ import annotations

import argparse
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import workload

BUCKET = "data"
# The shards are tiny. Read in such blocks, each takes several ranges, as a real one does.
BLOCK_BYTES = 2048

Row = dict[str, Any]


def parse(description: str | None) -> argparse.Namespace:
    parser = workload.options(description)
    parser.add_argument("--format", required=True)
    parser.add_argument("--via", choices=["file", "http", "s3"], default="file")
    parser.add_argument("--shard", action="append", required=True, help="the name of each")
    return parser.parse_args()


def places(args: argparse.Namespace) -> list[str]:
    """The shards as a job's settings would name them, so that none depends on a listing."""
    home = {"file": args.data, "http": os.environ.get("LOADERLAB_URL"), "s3": f"s3://{BUCKET}"}
    return [f"{home[args.via]}/{name}" for name in args.shard]


class Batches:
    def __init__(self, read: Callable[[], Iterable[Row]], size: int) -> None:
        self.read, self.size = read, size

    def __iter__(self) -> Iterator[Any]:
        rows = iter(self.read())
        while batch := list(itertools.islice(rows, self.size)):
            yield {name: [row[name] for row in batch] for name in ("id", "label", "text")}


def train(read: Callable[[], Iterable[Row]], name: str, args: argparse.Namespace) -> None:
    """`read` gives one epoch."""
    batches = Batches(read, args.batch)
    workload.consume(workload.watched(batches, name, lambda batch: batch["id"]), args)
