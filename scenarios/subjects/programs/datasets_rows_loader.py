"""A stream of Hugging Face datasets over shards of rows: local, by HTTP or from S3."""

from __future__ import annotations

import os

import rows
import workload

os.environ["HF_HUB_OFFLINE"] = "1"

with workload.lasting_imports():
    import datasets

BUILDERS = {"jsonl": "json", "jsonl-gz": "json", "arrow-file": "arrow"}


def main() -> None:
    args = rows.parse(__doc__)
    files = f"s3://{rows.BUCKET}/shard-*" if args.via == "s3" else rows.places(args)
    builder = BUILDERS.get(args.format, args.format)
    dataset = datasets.load_dataset(builder, data_files=files, split="train", streaming=True)
    rows.train(lambda: dataset, "datasets", args)


if __name__ == "__main__":
    main()
