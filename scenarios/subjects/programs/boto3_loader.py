"""JSONL through boto3: listed by its paginator, and each object read whole."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator
from typing import Any

import rows
import workload

with workload.lasting_imports():
    import boto3


def read(client: Any) -> Iterator[rows.Row]:
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=rows.BUCKET)
    for key in [entry["Key"] for page in pages for entry in page["Contents"]]:
        body = client.get_object(Bucket=rows.BUCKET, Key=key)["Body"].read()
        yield from map(json.loads, body.splitlines())


def main() -> None:
    args = rows.parse(__doc__)
    rows.train(functools.partial(read, boto3.client("s3")), "boto3", args)


if __name__ == "__main__":
    main()
