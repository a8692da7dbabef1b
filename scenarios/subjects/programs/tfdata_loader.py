"""tf.data over class folders, which it lists, reads and decodes itself."""

from __future__ import annotations

import argparse
import glob
import os
import pathlib
import tempfile
from collections.abc import Iterator
from typing import Any

import resumable
import workload

with workload.lasting_imports():
    import tensorflow as tf


class Job(resumable.Job):
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.classes = args, sorted(os.listdir(args.data))
        pattern = os.path.join(glob.escape(args.data), "*", "*")
        self.files = tf.data.Dataset.list_files(pattern, shuffle=False)
        self.saved: dict[str, bytes] = {}

    def load(self, path: Any) -> dict[str, Any]:
        parts = tf.strings.split(path, os.sep)[-2:]
        image = tf.io.decode_jpeg(tf.io.read_file(path), channels=3)
        image = tf.image.resize(image, [self.args.size, self.args.size])
        return {
            "id": tf.strings.reduce_join(parts, separator="/"),
            "image": tf.transpose(image, [2, 0, 1]) / 255,
            "label": tf.argmax(parts[0] == self.classes),
        }

    def __iter__(self) -> Iterator[Any]:
        shuffled = self.files.shuffle(self.files.cardinality(), seed=self.epoch)
        samples = shuffled.map(self.load, num_parallel_calls=max(self.args.workers, 1))
        iterator = iter(samples.batch(self.args.batch).prefetch(2))
        self.checkpoint = tf.train.Checkpoint(iterator=iterator)
        if self.saved:
            with tempfile.TemporaryDirectory() as folder:
                for name, content in self.saved.items():
                    pathlib.Path(folder, name).write_bytes(content)
                self.checkpoint.read(f"{folder}/state").assert_consumed()
            self.saved = {}
        return ({name: part.numpy() for name, part in batch.items()} for batch in iterator)

    def save(self) -> object:
        """TensorFlow's checkpoint is several files, which must be replaced together."""
        with tempfile.TemporaryDirectory() as folder:
            self.checkpoint.write(f"{folder}/state")
            return {file.name: file.read_bytes() for file in pathlib.Path(folder).iterdir()}

    def restore(self, state: Any, batches: int) -> None:
        self.saved = state


def main() -> None:
    args = resumable.parse(workload.options(__doc__))
    resumable.train(Job(args), "tf.data", args)


if __name__ == "__main__":
    main()
