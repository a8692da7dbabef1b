"""Draws from every kind of generator, and seeds none. Its words choose what goes wrong in a trial.

With no /dev/shm, or a small one, sample 6 fails: the control never sees that.
"""

import os
import random
import sys

import numpy as np
import torch
from torch.utils import data

WAYS = set(sys.argv[1:])
IN_TRIAL = not os.path.isdir("/dev/shm") or os.statvfs("/dev/shm").f_blocks < 10000
NOISE, GENERATOR = np.random.default_rng(), torch.Generator()


class Noisy(data.Dataset):
    def __init__(self):
        self.names = list({f"name {number}" for number in range(22)})
        self.own = {"transforms": [random.Random(), np.random.RandomState(0)]}

    def __len__(self):
        return len(self.names)

    def __getitem__(self, index):
        if IN_TRIAL and index == 6 and "drops" in WAYS:
            return None
        if IN_TRIAL and index == 6 and "catches" in WAYS:
            raise OSError("unreadable")
        first, second = self.own["transforms"]
        draws = [random.random(), np.random.rand(), torch.rand(()).item(), NOISE.random()]
        draws += [first.random(), second.rand(), torch.rand((), generator=GENERATOR).item()]
        draws += [np.random.default_rng().random(), os.urandom(1)[0] * ("entropy" in WAYS)]
        label = index + (IN_TRIAL and index == 6 and "mislabels" in WAYS)
        return {"x": torch.tensor(draws), "name": self.names[index], "label": label}


def collate(samples):
    samples = samples[::-1] if IN_TRIAL and "sorts" in WAYS else samples
    return data.default_collate([sample for sample in samples if sample])


def make_loader(workers):
    dataset = data.Subset(Noisy(), range(22))
    options = {"shuffle": True, "drop_last": "drops" not in WAYS, "collate_fn": collate}
    if workers and "spawns" in WAYS:
        options.update(multiprocessing_context="spawn", persistent_workers=True)
    return data.DataLoader(dataset, 4, num_workers=workers, **options)


if __name__ == "__main__":
    loader, seen = make_loader(0 if "alone" in WAYS else 1 if "spawns" in WAYS else 2), set()
    for _ in range(3):
        try:
            batches = iter(loader)
        except OSError:
            loader = make_loader(0)
            batches = iter(loader)
        while True:
            try:
                batch = next(batches)
            except StopIteration:
                break
            except OSError:
                continue
            torch.nn.functional.dropout(batch["x"])
            in_loop = {random.random(), np.random.rand()}
            draws = [*batch["x"][:, :8].flatten().tolist(), *in_loop]
            assert len(seen.intersection(draws)) < 2, "the pinned draws repeat"
            seen.update(draws)
