"""tf.data over shards of rows: its TFRecordDataset, or its TextLineDataset for JSONL."""

from __future__ import annotations

import argparse
import functools
import json
from collections.abc import Iterator

import rows
import workload

with workload.lasting_imports():
    import tensorflow as tf


def read_examples(args: argparse.Namespace) -> Iterator[rows.Row]:
    kinds = {"id": tf.int64, "label": tf.int64, "text": tf.string}
    features = {name: tf.io.FixedLenFeature([], kind) for name, kind in kinds.items()}
    records = tf.data.TFRecordDataset(rows.places(args))
    examples = records.map(lambda record: tf.io.parse_single_example(record, features))
    for row in examples.as_numpy_iterator():
        yield {"id": int(row["id"]), "label": int(row["label"]), "text": row["text"]}


def read_lines(args: argparse.Namespace) -> Iterator[rows.Row]:
    compression = "GZIP" if args.format == "jsonl-gz" else None
    lines = tf.data.TextLineDataset(rows.places(args), compression)
    return map(json.loads, lines.as_numpy_iterator())


def main() -> None:
    args = rows.parse(__doc__)
    read = read_examples if args.format == "tfrecord" else read_lines
    rows.train(functools.partial(read, args), "tf.data", args)


if __name__ == "__main__":
    main()
