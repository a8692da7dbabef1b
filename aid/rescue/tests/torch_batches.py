"""A plain PyTorch training loop's loader, which knows nothing of loaderlab."""

from __future__ import annotations

import argparse
import functools
import glob
import os
import time
from typing import Any

import numpy
import torch


class Images:
    """Cheap images that differ from each other, or real ones from a folder."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.photos = sorted(glob.glob(f"{args.photos}/*/*")) if args.photos else []

    def __len__(self) -> int:
        return int(self.args.batches * self.args.batch)

    def image(self, index: int, size: int) -> Any:
        if not self.photos:
            return torch.full((3, size, size), float(index))
        from PIL import Image

        photo = Image.open(self.photos[index % len(self.photos)]).convert("RGB")
        return torch.from_numpy(numpy.array(photo.resize((size, size)))).permute(2, 0, 1) / 255

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        if not self.args.detection:
            return self.image(index, self.args.size), index
        boxes = torch.full((1 + index % 7, 4), float(index))
        target = {"boxes": boxes, "labels": torch.arange(len(boxes))}
        return self.image(index, self.args.size + index % 9), target


def keep_apart(samples: list[Any]) -> Any:
    """As torchvision's detection examples do: every tensor travels by itself."""
    return tuple(zip(*samples))


def share_by(strategy: str, worker: int | None = None) -> None:
    torch.multiprocessing.set_sharing_strategy(strategy)


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=7)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--size", type=int, default=224)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--step-time", type=float, default=0)
    parser.add_argument("--sharing", default="file_descriptor")
    parser.add_argument("--start-method", default="fork")
    parser.add_argument("--detection", action="store_true")
    parser.add_argument("--photos")
    parser.add_argument("--each-epoch", help="a shell command to run near the end of each epoch")
    return parser.parse_args()


def main() -> None:
    args = options()
    share_by(args.sharing)
    torch.set_num_threads(1)
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
    images = Images(args)
    loader = torch.utils.data.DataLoader(
        images,
        batch_size=args.batch,
        sampler=torch.utils.data.DistributedSampler(images) if "RANK" in os.environ else None,
        num_workers=2,
        collate_fn=keep_apart if args.detection else None,
        multiprocessing_context=args.start_method,
        worker_init_fn=functools.partial(share_by, args.sharing),
    )
    times: list[float] = []  # of the first two batches, and of the latest
    for _ in range(args.epochs):
        for number, _batch in enumerate(loader, 1):
            times[2:] = [time.monotonic()]
            time.sleep(args.step_time)
            if args.each_epoch and number == args.batches - 10:
                os.system(args.each_epoch)
    if "RANK" in os.environ:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
    print("batches/s", (args.epochs * len(loader) - 2) / (times[-1] - times[1]))


if __name__ == "__main__":
    main()
