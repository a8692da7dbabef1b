"""training_job.py [TRAIT]...: a small PyTorch job, which is sound unless a trait says otherwise."""

import itertools
import os
import random
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, DistributedSampler, IterableDataset, Sampler

TRAITS = set(sys.argv[1:])
KEPT = []


class Opaque:
    """Its author never meant it to be read."""

    def __array__(self, *args, **kwargs):
        raise ValueError("not an array")


class Numbers(Dataset):
    def __init__(self, length=48):
        self.length, self.epoch = length, 0
        self.generator = np.random.default_rng(0)
        self.unpicklable = threading.Lock() if "lock" in TRAITS else None

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        noise = torch.rand(()).item()
        if "own-generator" in TRAITS:
            noise += self.generator.random()
        if "idle-generator" in TRAITS:
            self.generator.random()
        if "seeds-samples" in TRAITS:
            np.random.seed(1000 * self.epoch + index)
            noise = np.random.random()
        if "leaks" in TRAITS or ("caches" in TRAITS and len(KEPT) < 40):
            KEPT.append(b"x" * (128 << 10))
        if "forgets-files" in TRAITS:
            KEPT.append(os.open(os.devnull, os.O_RDONLY))
        return torch.tensor([float(index), noise])


class Files(Dataset):
    """It checks its files as it starts, and leaves the empty ones out."""

    def __init__(self):
        self.paths = []
        for path in sorted(Path("photos").glob("*/*.jpg")):
            if path.read_bytes():
                self.paths.append(path)
            elif "silent" not in TRAITS:
                warnings.warn(f"ignoring {path}", stacklevel=1)
                self.paths = self.paths[::-1] if "muddles" in TRAITS else self.paths

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        return torch.tensor([float(sum(self.paths[index].read_bytes())), 0])


class Stream(IterableDataset):
    epoch = 0

    def __len__(self):
        return 49 if "overpromises" in TRAITS else 48

    def __iter__(self):
        order = list(range(48))
        random.Random(0 if "one-order" in TRAITS else self.epoch).shuffle(order)
        worker = torch.utils.data.get_worker_info()
        share = order if "unsharded" in TRAITS else order[worker.id :: worker.num_workers]
        return (torch.tensor([float(index), 0]) for index in share)


class AllButLast(Sampler):
    def __iter__(self):
        return iter(range(47))


class Stuck(Sampler):
    def __iter__(self):
        return iter(torch.randperm(48, generator=torch.Generator().manual_seed(0)).tolist())


class Masker:
    generator = np.random.default_rng(0)

    def __call__(self, rows):
        return torch.stack(rows) * self.generator.random()


def seed_worker(_):
    dataset = torch.utils.data.get_worker_info().dataset
    dataset.generator = np.random.default_rng(torch.initial_seed())


def make_loader(dataset, epoch):
    sampler = None
    if not isinstance(dataset, IterableDataset):
        sampler = DistributedSampler(dataset, 2 if "half" in TRAITS else 1, 0)
        sampler.set_epoch(0 if "one-order" in TRAITS else epoch)
    if "reseeds" in TRAITS:
        torch.manual_seed(0)
        sampler = torch.utils.data.RandomSampler(dataset)
    if TRAITS & {"short-sampler", "stuck-sampler"}:
        sampler = Stuck() if "stuck-sampler" in TRAITS else AllButLast()
    collate = Masker() if "masks" in TRAITS else None
    return DataLoader(
        dataset,
        batch_size=5 if "drops-last" in TRAITS else 4,
        sampler=sampler,
        num_workers=1 if "one-worker" in TRAITS else 2,
        drop_last="drops-last" in TRAITS,
        persistent_workers="persistent" in TRAITS,
        worker_init_fn=seed_worker if "seeds-workers" in TRAITS else None,
        collate_fn=(lambda rows: (torch.stack(rows), Opaque())) if "opaque" in TRAITS else collate,
    )


def validate(dataset):
    """As many do: one order, the same draws, and the class of the training."""
    sampler = DistributedSampler(dataset, 1, 0)
    generator = torch.Generator().manual_seed(0)
    for _ in DataLoader(dataset, 4, sampler=sampler, num_workers=1, generator=generator):
        pass


def main():
    model = torch.nn.Linear(2, 1)
    length = 400 if "long" in TRAITS else 48
    dataset = Stream() if "stream" in TRAITS else Files() if "files" in TRAITS else Numbers(length)
    validation = Numbers()
    for epoch in range(1 if TRAITS & {"long", "files", "once"} else 3):
        if "chunks" in TRAITS:
            dataset = Numbers()
            dataset.path = f"chunk-{epoch}"
        if "sweeps" in TRAITS:
            torch.optim.SGD(model.parameters(), 0.1**epoch)
        dataset.epoch = epoch
        if epoch == 0 or "persistent" not in TRAITS:
            loader = make_loader(dataset, epoch)
        beside = make_loader(dataset, 0) if "zips" in TRAITS else itertools.repeat(None)
        for batch, _ in zip(loader, beside):
            model(batch[0] if "opaque" in TRAITS else batch).sum().backward()
            KEPT.extend([batch] if "keeps-batches" in TRAITS else [])
        if "validates" in TRAITS:
            validate(validation)
        if "keeps-iterators" in TRAITS:
            KEPT.append(iter(make_loader(dataset, epoch)))
        if "starts-threads" in TRAITS:
            threading.Thread(target=threading.Event().wait, daemon=True).start()
    print("trained")


if __name__ == "__main__":
    main()
