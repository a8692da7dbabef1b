"""A dataset of pyarrow's over local files, or listed and read by its own client of S3."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Iterator

import rows
import workload

with workload.lasting_imports():
    import pyarrow.dataset
    import pyarrow.fs
    import pyarrow.ipc

FORMATS = {"jsonl": "json", "jsonl-gz": "json", "parquet": "parquet", "arrow-file": "ipc"}


def read_streams(args: argparse.Namespace) -> Iterator[rows.Row]:
    """A dataset cannot be made of Arrow's streams."""
    for place in rows.places(args):
        for batch in pyarrow.ipc.open_stream(place):
            yield from batch.to_pylist()


def read_dataset(args: argparse.Namespace) -> Iterator[rows.Row]:
    if args.via == "s3":
        # Unlike S3FileSystem(), this goes by AWS_ENDPOINT_URL.
        store, source = pyarrow.fs.FileSystem.from_uri(f"s3://{rows.BUCKET}")
    else:
        store, source = None, rows.places(args)
    dataset = pyarrow.dataset.dataset(source, format=FORMATS[args.format], filesystem=store)
    # A tiny shard would come in one range, and a real one takes many.
    in_ranges = pyarrow.dataset.ParquetFragmentScanOptions(pre_buffer=False)
    options = in_ranges if args.via == "s3" and args.format == "parquet" else None
    for batch in dataset.to_batches(fragment_scan_options=options, use_threads=False):
        yield from batch.to_pylist()


def main() -> None:
    args = rows.parse(__doc__)
    read = read_streams if args.format == "arrow" else read_dataset
    rows.train(functools.partial(read, args), "pyarrow", args)


if __name__ == "__main__":
    main()
