"""A PyTorch job that saves and resumes as scripts do. Its arguments are habits and mistakes."""

import itertools
import os
import sys

import torch
from torch.utils import data

HABITS = set(sys.argv[1:])
BATCH, EPOCHS, EVERY = 4, 3, 3
SAMPLES = 50 if HABITS & {"drops-last", "ranks"} else 48


class Numbers(data.Dataset):
    def __init__(self, count):
        self.count = count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return {"x": torch.rand(2) + index, "y": index}


class Stream(data.IterableDataset):
    def __init__(self, first):
        self.first = first

    def __iter__(self):
        return (Numbers(SAMPLES)[index] for index in range(self.first, SAMPLES))


def fetch_ahead(loader):
    batches = iter(loader)
    held = next(batches, None)
    for batch in batches:
        yield held
        held = batch
    if held is not None:
        yield held


def make_batches(epoch, done):
    """Those of the epoch that are left."""
    dataset = Numbers(SAMPLES)
    if "streams" in HABITS:
        return data.DataLoader(Stream(done * BATCH), BATCH)
    if "weighted" in HABITS:
        return data.DataLoader(
            dataset, BATCH, sampler=data.WeightedRandomSampler([1.0] * SAMPLES, SAMPLES)
        )
    if "no-model" in HABITS:
        return data.DataLoader(dataset, BATCH, sampler=range(done * BATCH, SAMPLES))
    if "ranks" in HABITS:
        sampler = data.DistributedSampler(dataset)
        sampler.set_epoch(0 if done and "forgets-epoch" in HABITS else epoch)
        return data.DataLoader(dataset, BATCH, sampler=list(sampler)[done * BATCH :])
    generator = None if "unseeded" in HABITS else torch.Generator().manual_seed(epoch)
    loader = data.DataLoader(
        dataset, BATCH, shuffle=True, generator=generator, drop_last="drops-last" in HABITS
    )
    return loader if "replays-epoch" in HABITS else itertools.islice(loader, done, None)


def save(epoch, done):
    if os.environ.get("RANK", "0") == "0":
        torch.save((epoch, done), "draft")
        os.replace("draft", "last.pt")


def main():
    if "seeds-once" in HABITS:
        torch.manual_seed(0)
    model = torch.nn.Linear(2, 1)
    if "ranks" in HABITS:
        torch.distributed.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.SGD(model.parameters(), 1e-6) if "accumulates" in HABITS else None
    first, done = torch.load("last.pt") if os.path.exists("last.pt") else (0, 0)
    done += bool(done) * (("one-late" in HABITS) - ("one-early" in HABITS))
    next(iter(data.DataLoader(Numbers(SAMPLES), BATCH)))
    for epoch in range(first, EPOCHS):
        batches = make_batches(epoch, done)
        for batch in fetch_ahead(batches) if "fetches-ahead" in HABITS else batches:
            done += 1
            pending = done % 4 if "accumulates" in HABITS else 0
            if "no-model" not in HABITS:
                model(batch["x"]).sum().backward()
            if optimizer and not pending:
                optimizer.step()
            if done % EVERY == 0 and "saves-epochs" not in HABITS:
                save(epoch, done - pending)
        done = 0
        save(epoch + 1, 0)
        for batch in data.DataLoader(Numbers(8), BATCH):
            model(batch["x"])
    if "ranks" in HABITS:
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()


main()
