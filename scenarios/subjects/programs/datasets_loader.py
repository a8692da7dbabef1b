"""Hugging Face datasets in a StatefulDataLoader: mapped Arrow files, or a stream of Parquet."""

from __future__ import annotations

import argparse
import functools
import glob
import os
from collections.abc import Iterator
from typing import Any

import resumable
import workload

os.environ["HF_HUB_OFFLINE"] = "1"

with workload.lasting_imports():
    import datasets
    import photos
    import torch
    import torch_loader
    from torchdata.stateful_dataloader import StatefulDataLoader


def resize(size: int, rows: dict[str, Any]) -> dict[str, Any]:
    return {**rows, "image": [photos.pixels(image, size) for image in rows["image"]]}


def resize_one(size: int, row: dict[str, Any]) -> dict[str, Any]:
    return {"pixels": photos.pixels(row["image"], size)}


class Stream(resumable.StateDictJob):
    def __iter__(self) -> Iterator[Any]:
        self.loader.dataset.set_epoch(self.epoch)
        return super().__iter__()


def streamed(args: argparse.Namespace) -> resumable.Job:
    files = sorted(glob.glob(os.path.join(glob.escape(args.data), "*.parquet")))
    dataset = datasets.load_dataset("parquet", data_files=files, split="train", streaming=True)
    # One file at a time: with more, it sleeps for 5 s at each end, and cannot resume in workers.
    dataset = dataset.shuffle(seed=0, buffer_size=32, max_buffer_input_shards=1)
    dataset = dataset.map(functools.partial(resize_one, args.size), remove_columns="image")
    return Stream(torch_loader.dataloader(dataset, args, StatefulDataLoader))


def mapped(args: argparse.Namespace) -> resumable.Job:
    dataset = datasets.load_from_disk(args.data)
    dataset.set_transform(functools.partial(resize, args.size))
    loader = torch_loader.dataloader(dataset, args, StatefulDataLoader, shuffle=True)
    return resumable.StateDictJob(loader)


def main() -> None:
    parser = torch_loader.dataloader_options(__doc__)
    parser.add_argument("--streaming", action="store_true")
    args = resumable.parse(parser)
    torch.manual_seed(0)
    resumable.train(streamed(args) if args.streaming else mapped(args), "datasets", args)


if __name__ == "__main__":
    main()
