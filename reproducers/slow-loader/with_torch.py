"""Each epoch decodes large photos, only to shrink them. Usage: [--fixed]"""

import io
import multiprocessing
import sys
import time

import numpy
import torch
from PIL import Image
from torch.utils.data import DataLoader

PHOTOS, EPOCHS = 4, 12
DECODES = multiprocessing.Value("i", 0)


def make_photo(number: int) -> bytes:
    pattern = numpy.random.default_rng(number).integers(256, size=(50, 50, 3), dtype=numpy.uint8)
    file = io.BytesIO()
    Image.fromarray(numpy.tile(pattern, (40, 60, 1))).save(file, "JPEG")
    return file.getvalue()


def shrink(jpeg: bytes) -> torch.Tensor:
    with DECODES.get_lock():
        DECODES.value += 1
    return torch.tensor(numpy.array(Image.open(io.BytesIO(jpeg)).resize((64, 64))))


class Photos:
    def __init__(self) -> None:
        self.jpegs = [make_photo(number) for number in range(PHOTOS)]
        # The mistake: the same work in each epoch. The fix: do it once, beforehand.
        self.shrunk = [shrink(jpeg) for jpeg in self.jpegs] if "--fixed" in sys.argv else None

    def __len__(self) -> int:
        return PHOTOS

    def __getitem__(self, index: int) -> torch.Tensor:
        return self.shrunk[index] if self.shrunk else shrink(self.jpegs[index])


if __name__ == "__main__":
    loader = DataLoader(
        Photos(), num_workers=1, persistent_workers=True, multiprocessing_context="fork"
    )
    waited = 0.0
    began = asked = time.monotonic()
    for _ in range(EPOCHS):
        for batch in loader:
            waited += time.monotonic() - asked
            batch.float().mean()
            asked = time.monotonic()
    print(f"training waited for the DataLoader for {waited:.2f} s of {asked - began:.2f} s")
    print(f"the CPU decoded and resized {DECODES.value} JPEGs for {PHOTOS * EPOCHS} samples")
