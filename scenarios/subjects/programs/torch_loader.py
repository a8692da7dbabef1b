"""PyTorch's DataLoader over class folders. Its ledger is written by the watch."""

from __future__ import annotations

import argparse
import functools
import os
import random
from typing import Any

import workload

with workload.lasting_imports():
    import numpy
    import torch
    from PIL import Image

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")


def decode_with_pillow(path: str) -> Any:
    with open(path, "rb") as file:
        return Image.open(file).convert("RGB")


def decode_with_torchvision(path: str) -> Any:
    from torchvision import io

    pixels = io.decode_image(io.read_file(path), io.ImageReadMode.RGB)
    return Image.fromarray(pixels.permute(1, 2, 0).numpy())


def decode_with_opencv(path: str) -> Any:
    import cv2

    return Image.fromarray(cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2RGB))


DECODERS = {
    "pillow": decode_with_pillow,
    "torchvision": decode_with_torchvision,
    "opencv": decode_with_opencv,
}


def to_tensor(image: Any, size: int) -> Any:
    pixels = numpy.array(image.resize((size, size), Image.BILINEAR)).transpose(2, 0, 1)
    return torch.from_numpy(numpy.ascontiguousarray(pixels, "float32") / 255)


class Folders:
    """Reads as torchvision's ImageFolder does, which would double the time to start a trial."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        classes = sorted(entry.path for entry in os.scandir(args.data) if entry.is_dir())
        self.samples = [
            (os.path.join(folder, name), label)
            for label, top in enumerate(classes)
            for folder, _, names in sorted(os.walk(top, followlinks=True))
            for name in sorted(names)
            if name.lower().endswith(IMAGE_SUFFIXES)
        ]
        found = {label for _, label in self.samples}
        if empty := [top for label, top in enumerate(classes) if label not in found]:
            raise FileNotFoundError(f"no image was found in {', '.join(empty)}")

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.samples[index]
        image = DECODERS[self.args.decoder](path)
        if self.args.random_crops:
            draw, width, height = random.Random(index), image.width // 2, image.height // 2
            left, top = draw.randint(0, width), draw.randint(0, height)
            image = image.crop((left, top, left + width, top + height))
        return to_tensor(image, self.args.size), label


def stack(samples: list[tuple[Any, int]]) -> tuple[Any, Any]:
    """Unlike the default, it leaves the move to shared memory to the worker's queue thread."""
    images, labels = zip(*samples)
    return torch.stack(images), torch.tensor(labels)


def share_by(strategy: str, worker: int | None = None) -> None:
    torch.multiprocessing.set_sharing_strategy(strategy)


def dataloader_options(description: str | None) -> argparse.ArgumentParser:
    parser = workload.options(description)
    parser.add_argument("--start-method", choices=["fork", "spawn", "forkserver"])
    parser.add_argument(
        "--sharing", choices=["file_descriptor", "file_system"], default="file_descriptor"
    )
    parser.add_argument("--timeout", type=float, default=0)
    return parser


def dataloader(
    dataset: object,
    args: argparse.Namespace,
    kind: Any = torch.utils.data.DataLoader,
    **settings: object,
) -> Any:
    share_by(args.sharing)
    return kind(
        dataset,
        batch_size=args.batch,
        num_workers=args.workers,
        multiprocessing_context=args.start_method if args.workers else None,
        worker_init_fn=functools.partial(share_by, args.sharing),  # spawned workers start afresh
        timeout=args.timeout,
        **settings,
    )


def main() -> None:
    parser = dataloader_options(__doc__)
    parser.add_argument("--decoder", choices=DECODERS, default="pillow")
    parser.add_argument("--custom-collate", action="store_true")
    parser.add_argument("--random-crops", action="store_true")
    args = parser.parse_args()
    torch.manual_seed(0)
    dataset = Folders(args)
    if args.decoder != "pillow":  # imported once, before the fork, as a script would
        __import__({"opencv": "cv2"}.get(args.decoder, args.decoder))
    collate = stack if args.custom_collate else None
    workload.consume(dataloader(dataset, args, shuffle=True, collate_fn=collate), args)


if __name__ == "__main__":
    main()
