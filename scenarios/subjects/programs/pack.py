"""Packs class folders in a loader's own format, in about four files, with that loader's writer."""

from __future__ import annotations

import argparse
import os
from typing import Any

import photos

FILES = 4
Records = list[dict[str, Any]]


def as_dataset(records: Records) -> Any:
    import datasets

    rows = [{**record, "image": {"bytes": record["image"], "path": None}} for record in records]
    return datasets.Dataset.from_list(rows).cast_column("image", datasets.Image())


def arrow(records: Records, out: str) -> None:
    as_dataset(records).save_to_disk(out, num_shards=FILES)


def parquet(records: Records, out: str) -> None:
    dataset = as_dataset(records)
    for index in range(FILES):
        # Several row groups, so that a file is still being read in mid-epoch.
        dataset.shard(FILES, index).to_parquet(f"{out}/part-{index}.parquet", batch_size=16)


def chunks(records: Records, out: str) -> None:
    import litdata

    size = -(-len(records) // FILES)
    litdata.optimize(unchanged, records, out, chunk_size=size, num_workers=1, start_method="fork")


def unchanged(record: dict[str, Any]) -> dict[str, Any]:
    return record


def mds(records: Records, out: str) -> None:
    import streaming

    columns = {"id": "str", "image": "bytes", "label": "int"}
    size = sum(len(record["image"]) + 256 for record in records) // FILES
    with streaming.MDSWriter(out=out, columns=columns, size_limit=size) as writer:
        for record in records:
            writer.write(record)


def main() -> None:
    writers = {writer.__name__: writer for writer in (arrow, parquet, chunks, mds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=writers)
    parser.add_argument("folder")
    parser.add_argument("out")
    args = parser.parse_args()
    os.environ.update(HF_HUB_OFFLINE="1", LITDATA_DISABLE_VERSION_CHECK="1")
    writers[args.format](photos.records(args.folder), args.out)


if __name__ == "__main__":
    main()
