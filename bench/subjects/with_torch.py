"""PyTorch's DataLoader, decoding with `pillow` or `torchvision`.

As torchvision advises for speed: v2 transforms, a resize in uint8, and floats only at the end.
"""

from __future__ import annotations

from typing import Any

from stopwatch import MEAN, STD, Stopwatch, require

torch = require("torch")
torchvision = require("torchvision")
v2 = require("torchvision.transforms.v2")
pillow = require("PIL")


def decode_with_pillow(path: str) -> Any:
    return v2.functional.pil_to_tensor(torchvision.datasets.folder.pil_loader(path))


def decode_with_torchvision(path: str) -> Any:
    io = torchvision.io
    return io.decode_image(io.read_file(path), io.ImageReadMode.RGB)


def dataset(watch: Stopwatch) -> Any:
    # One pass fewer than scaling to 0..1 first.
    mean, std = ([255 * value for value in channels] for channels in (MEAN, STD))
    steps = [
        v2.RandomResizedCrop(watch.size, antialias=True),
        torch.Tensor.contiguous,  # parting the channels costs least while they are bytes
        v2.RandomHorizontalFlip(),
        v2.ToDtype(torch.float32),
        v2.Normalize(mean, std, inplace=True),
    ]
    decode = decode_with_pillow if watch.variant == "pillow" else decode_with_torchvision
    return torchvision.datasets.ImageFolder(watch.folder, v2.Compose(steps), loader=decode)


def main() -> None:
    torch.manual_seed(0)
    watch = Stopwatch()
    loader = torch.utils.data.DataLoader(
        dataset(watch),
        batch_size=watch.batch,
        shuffle=True,
        num_workers=watch.workers,
        multiprocessing_context="fork",
    )
    for images, _ in loader:
        watch.note(len(images))
    decoder = pillow if watch.variant == "pillow" else torchvision
    version = f"torch {torch.__version__}, {decoder.__name__} {decoder.__version__}"
    watch.answer(version, tuple(images.shape), images.dtype == torch.float32)


if __name__ == "__main__":
    main()
