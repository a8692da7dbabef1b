"""A loader and a GPU, for test_simulated_cuda.py. The words on its command line choose how."""

import sys

import torch
from torch.utils.data import DataLoader

WORDS = sys.argv[1:]


class Numbers:
    def __init__(self, device):
        self.table = torch.arange(16.0).to(device if "table" in WORDS else "cpu")

    def __len__(self):
        return len(self.table)

    def __getitem__(self, index):
        sample = self.table[index] + torch.rand(3)
        return sample.to("cuda") if "moves" in WORDS else sample  # in __getitem__


def main():
    if "counts" in WORDS:
        device = "cuda" if torch.cuda.device_count() else "cpu"
    else:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    loader = DataLoader(
        Numbers(device),
        batch_size=4,
        shuffle=True,
        num_workers=1,
        pin_memory="pins" in WORDS and device == "cuda",
        multiprocessing_context="spawn" if "spawn" in WORDS else "fork",
    )
    for batch in loader:
        print("got", batch.device, "pinned" if batch.is_pinned() else "pageable", flush=True)
        try:
            torch.nn.functional.dropout(batch.to(device))  # in the loop
        except RuntimeError as error:
            print("caught", type(error).__name__, error)


if __name__ == "__main__":
    main()
