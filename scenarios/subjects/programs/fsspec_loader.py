"""JSONL through fsspec's files: by its HTTP file system, or listed and read by s3fs."""

from __future__ import annotations

import argparse
import functools
import json
from collections.abc import Iterator

import rows
import workload

with workload.lasting_imports():
    import fsspec
    import fsspec.implementations.http
    import s3fs


def read(args: argparse.Namespace) -> Iterator[rows.Row]:
    if args.via == "s3":
        store = s3fs.S3FileSystem()
        shards = sorted(store.glob(f"{rows.BUCKET}/shard-*"))
    else:
        store, shards = fsspec.filesystem("http"), rows.places(args)
    for shard in shards:
        with store.open(shard, block_size=rows.BLOCK_BYTES, compression="infer") as file:
            yield from map(json.loads, file)


def main() -> None:
    args = rows.parse(__doc__)
    rows.train(functools.partial(read, args), "fsspec", args)


if __name__ == "__main__":
    main()
