"""Uses DataLoaders in many ways, and knows nothing of loaderlab. Each dataset names its stream."""

import itertools
import multiprocessing
import sys
import threading

import torch
from torch.utils import data


class Numbers(data.Dataset):
    def __len__(self):
        return 10

    def __getitem__(self, index):
        return torch.full((2, 3), index, dtype=torch.bfloat16).t(), f"text {index}"


def loader(name, base=Numbers, **options):
    return data.DataLoader(type(name, (base,), {})(), **{"batch_size": 4, **options})


class Raises(Numbers):
    def __getitem__(self, index):
        return super().__getitem__(index) if index != 5 else 1 / 0


class Stream(data.IterableDataset):
    def __iter__(self):
        return (Numbers()[index] for index in range(10))


class SlowStart(Numbers):
    released = multiprocessing.Event()

    def __getitem__(self, index):
        if index == 0:
            self.released.wait()
        return super().__getitem__(index)


list(loader("Plain"))
list(loader("Shuffled", shuffle=True, num_workers=2))
persistent = loader("Persistent", shuffle=True, num_workers=1, persistent_workers=True)
next(iter(persistent))
list(persistent)
list(itertools.islice(loader("Counted"), 3))
list(loader("Unbatched", batch_size=None))
list(loader("Iterable", Stream, num_workers=1))
list(loader("Redrawn", sampler=data.WeightedRandomSampler([1] * 10, 10)))
list(loader("Padded", sampler=data.DistributedSampler(Numbers(), 3, 1, shuffle=False)))
list(loader("Dropping", collate_fn=lambda samples: data.default_collate(samples[1:])))


class Lookalike:
    """No DataLoader, and with no sampler, but it drives PyTorch's iterator, as fastai's does."""

    def __init__(self):
        self.real = loader("Borrowed", Stream, batch_size=None)

    def __getattr__(self, name):
        if name in ("sampler", "batch_sampler"):
            raise AttributeError(name)
        return getattr(self.real, name)


class Uninitialised(data.DistributedSampler):
    def __init__(self):
        pass

    def __iter__(self):
        return iter(range(10))


class Endless(data.DataLoader):
    """One iterator for all epochs, as in YOLO and timm."""

    def __len__(self):
        return len(self.batch_sampler.sampler)


class Repeated:
    def __init__(self, sampler):
        self.sampler = sampler

    def __iter__(self):
        while True:
            yield from self.sampler


def odd_tensors(samples):
    side = 1 << 24
    graph = torch.sparse_coo_tensor([[0], [1]], [len(samples)], (side, side))
    masked = torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False]))
    return graph, masked, torch.empty(3, device="meta"), data.default_collate(samples)


for _ in data.dataloader._SingleProcessDataLoaderIter(Lookalike()):
    pass
for _ in loader("OwnSampler", sampler=Uninitialised()):
    pass
shards = data.BatchSampler(data.DistributedSampler(Numbers(), 3, 1, shuffle=False), 2, False)
endless = Endless(type("Endless", (Numbers,), {})(), batch_sampler=Repeated(shards))
list(itertools.islice(endless, 2 * len(endless)))
list(loader("OddTensors", collate_fn=odd_tensors))
table = type("Table", (data.TensorDataset,), {})(torch.arange(10))
list(data.DataLoader(table, batch_size=None, sampler=torch.arange(10).split(4)))

batches = iter(loader("Caught", Raises, num_workers=1))
for _ in range(4):
    try:
        next(batches, None)
    except ZeroDivisionError:
        continue

if "in_order" in data.DataLoader.__init__.__code__.co_varnames:
    for _ in loader("Unordered", SlowStart, num_workers=2, in_order=False):
        SlowStart.released.set()

batches = iter(loader("Pinned", num_workers=1))
pinning = any(thread.name.endswith("(_pin_memory_loop)") for thread in threading.enumerate())
print("pin thread:", pinning, "shared:", next(batches)[0].is_shared())
print("device:", torch.cuda.is_available(), "loaderlab:", "loaderlab" in sys.modules)
