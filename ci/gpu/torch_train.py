"""A plain training script with pinned batches, which checks what arrives on the GPU.

Usage: torch_train.py fork|spawn
"""

import sys

import torch
from torch.utils.data import DataLoader

SAMPLES = 96
SHAPE = (3, 128, 128)


class Shades:
    """Every pixel of a sample is its label."""

    def __len__(self) -> int:
        return SAMPLES

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return torch.full(SHAPE, float(index)), index


def main(start_method: str) -> None:
    torch.cuda.init()  # initialises CUDA
    weight = torch.zeros(SHAPE, device="cuda", requires_grad=True)
    loader = DataLoader(
        Shades(), 8, num_workers=2, pin_memory=True, multiprocessing_context=start_method
    )
    arrived = []
    for images, labels in loader:  # starts the workers
        assert images.is_pinned()
        images, labels = images.cuda(non_blocking=True), labels.cuda(non_blocking=True)
        (images * weight).mean().backward()
        assert (images.flatten(1) == labels[:, None]).all()
        arrived += labels.tolist()
    assert arrived == list(range(SAMPLES))


if __name__ == "__main__":
    main(sys.argv[1])
