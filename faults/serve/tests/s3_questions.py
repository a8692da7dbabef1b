"""Usage: s3_questions.py fill BUCKET DIR | ask BUCKET

Fills a bucket from a folder, or prints what boto3 is told about it, one answer a line. The endpoint
and the credentials are the environment's. Answers leave out what a server may choose.
"""

import hashlib
import sys
from datetime import datetime, timezone
from pathlib import Path

import boto3
from botocore.exceptions import ClientError

s3 = boto3.client("s3", region_name="us-east-1")
bucket = sys.argv[2]


def describe(reply):
    facts = {name: reply.get(name) for name in ("ContentLength", "ContentRange", "AcceptRanges")}
    digest = hashlib.sha256(reply["Body"].read()).hexdigest() if "Body" in reply else None
    return reply["ResponseMetadata"]["HTTPStatusCode"], facts, digest


def answer(call, **arguments):
    try:
        return describe(call(**{"Bucket": bucket, **arguments}))
    except ClientError as error:
        return error.response["ResponseMetadata"]["HTTPStatusCode"], error.response["Error"]["Code"]


def pages(operation, **arguments):
    return [
        (
            [(each["Key"], each["Size"]) for each in page.get("Contents", [])],
            [each["Prefix"] for each in page.get("CommonPrefixes", [])],
            page["IsTruncated"],
            page.get("KeyCount"),
        )
        for page in s3.get_paginator(operation).paginate(Bucket=bucket, **arguments)
    ]


def ask():
    for key in ("top.bin", "empty", "odd/a b+c&é=%.txt", "missing", "shards/missing"):
        print("get", key, answer(s3.get_object, Key=key))
        print("head", key, answer(s3.head_object, Key=key))
    for span in ("0-0", "10-", "-10", "100-999999", "-999999", "70000-"):
        print("range", span, answer(s3.get_object, Key="top.bin", Range=f"bytes={span}"))
    head = s3.head_object(Bucket=bucket, Key="top.bin")
    listed = s3.list_objects_v2(Bucket=bucket, Prefix="top")["Contents"][0]
    print("listed tag", listed["ETag"] == head["ETag"])
    values = {"own": head["ETag"], "other": '"0123"'}
    dates = {"own": head["LastModified"], "old": datetime(2000, 1, 1, tzinfo=timezone.utc)}
    for names, choices in [
        (("IfMatch", "IfNoneMatch"), values),
        (("IfModifiedSince", "IfUnmodifiedSince"), dates),
    ]:
        for name in names:
            for kind, value in choices.items():
                print(name, kind, answer(s3.get_object, Key="top.bin", **{name: value}))
    print("bucket", answer(s3.head_bucket)[0])
    for query in [
        {},
        {"Delimiter": "/"},
        {"Prefix": "shards/", "MaxKeys": 2},
        {"Prefix": "shards/", "Delimiter": "/", "MaxKeys": 3},
        {"Prefix": "shards/2"},
        {"Prefix": "odd/a b"},
        {"Prefix": "nothing/"},
        {"Prefix": "shards/", "StartAfter": "shards/2.tar"},
    ]:
        print("list", query, pages("list_objects_v2", **query))
    print(
        "first version", [page[:3] for page in pages("list_objects", Prefix="shards/", MaxKeys=4)]
    )


if sys.argv[1] == "fill":
    s3.create_bucket(Bucket=bucket)
    for path in Path(sys.argv[3]).rglob("*"):
        if path.is_file():
            s3.put_object(
                Bucket=bucket, Key=str(path.relative_to(sys.argv[3])), Body=path.read_bytes()
            )
else:
    ask()
