"""Lists and decodes class folders, for the loaders that leave both to their user."""

from __future__ import annotations

import io
import os
import pathlib
from typing import Any

import numpy
from PIL import Image


def listing(folder: str) -> list[tuple[str, int]]:
    """Each photo's ID, which is its path below `folder`, and its label."""
    return [
        (f"{group}/{name}", label)
        for label, group in enumerate(sorted(os.listdir(folder)))
        for name in sorted(os.listdir(os.path.join(folder, group)))
    ]


def pixels(image: Any, size: int) -> Any:
    resized = numpy.array(image.convert("RGB").resize((size, size), Image.BILINEAR))
    return numpy.ascontiguousarray(resized.transpose(2, 0, 1), "float32") / 255


def decode(size: int, record: dict[str, Any]) -> dict[str, Any]:
    image = pixels(Image.open(io.BytesIO(record["image"])), size)
    return {"id": record["id"], "image": image, "label": record["label"]}


def records(folder: str) -> list[dict[str, Any]]:
    """The photos as they are in their files, to be packed in another format."""
    return [
        {"id": name, "image": pathlib.Path(folder, name).read_bytes(), "label": label}
        for name, label in listing(folder)
    ]


class Samples:
    def __init__(self, folder: str, size: int) -> None:
        self.folder, self.size, self.photos = folder, size, listing(folder)

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> dict[str, Any]:
        name, label = self.photos[index]
        with Image.open(os.path.join(self.folder, name)) as image:
            return {"id": name, "image": pixels(image, self.size), "label": label}
