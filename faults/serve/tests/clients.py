"""Usage: clients.py NAME

Reads 64 rows from the server of a trial as that library's manual shows, and prints their IDs' sum
and count. `make NAME` writes them in that library's own format, in the working directory.
"""

import json
import os
import sys
import tempfile

URL = os.environ.get("LOADERLAB_URL")


def by_boto3():
    import boto3

    s3 = boto3.client("s3")
    for page in s3.get_paginator("list_objects_v2").paginate(Bucket="data", Prefix="jsonl/"):
        for each in page["Contents"]:
            yield from map(
                json.loads, s3.get_object(Bucket="data", Key=each["Key"])["Body"].iter_lines()
            )


def by_fsspec(pattern):
    import fsspec

    for file in fsspec.open_files(pattern):
        with file as lines:
            yield from map(json.loads, lines)


def by_pyarrow():
    import pyarrow.dataset

    return pyarrow.dataset.dataset("s3://data/parquet").to_table().to_pylist()


def by_datasets(kind, pattern):
    import datasets

    return datasets.load_dataset(kind, data_files=pattern, split="train", streaming=True)


def by_webdataset():
    import webdataset

    samples = webdataset.WebDataset(f"{URL}/tar/shard-000000.tar", shardshuffle=False)
    return [{"id": int(each["__key__"])} for each in samples]


def by_litdata():
    import litdata

    return litdata.StreamingDataset("s3://data/litdata")


def by_streaming(remote):
    import streaming

    return streaming.StreamingDataset(remote=remote, local=tempfile.mkdtemp(), batch_size=1)


def make_litdata():
    from litdata.streaming import Cache

    cache = Cache("litdata", chunk_size=16)
    for i in range(64):
        cache[i] = {"id": i}
    cache.done()
    cache.merge()


def make_streaming():
    import streaming

    with streaming.MDSWriter(out="mds", columns={"id": "int"}, size_limit=400) as writer:
        for i in range(64):
            writer.write({"id": i})


READERS = {
    "boto3": by_boto3,
    "s3fs": lambda: by_fsspec("s3://data/jsonl/*.jsonl"),
    "fsspec": lambda: by_fsspec(f"{URL}/jsonl/*.jsonl"),
    "pyarrow": by_pyarrow,
    "datasets-http": lambda: by_datasets(
        "json", [f"{URL}/jsonl/shard-00000{i}.jsonl" for i in range(4)]
    ),
    "datasets-s3": lambda: by_datasets("parquet", "s3://data/parquet/*.parquet"),
    "webdataset": by_webdataset,
    "litdata": by_litdata,
    "streaming-s3": lambda: by_streaming("s3://data/mds"),
}

if sys.argv[1] == "make":
    {"litdata": make_litdata, "streaming": make_streaming}[sys.argv[2]]()
else:
    ids = [row["id"] for row in READERS[sys.argv[1]]()]
    print("read", sum(ids), len(ids), flush=True)
    if sys.argv[1].startswith("datasets"):
        os._exit(0)  # Arrow's threads abort Python if they still hold its file as it shuts down.
