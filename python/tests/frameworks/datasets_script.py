"""Uses streams of Hugging Face's datasets, and knows nothing of a watch."""

import inspect
import pickle

import datasets
from records import readable, run


def from_files():
    yield from ({"number": number} for number in readable())


def rows():
    yield from ({"number": number, "tokens": [number] * 4} for number in range(10))


def stream():
    return datasets.IterableDataset.from_generator(rows)


def job():
    list(datasets.IterableDataset.from_generator(from_files).shuffle(buffer_size=8))


def epochs():
    dataset = stream().shuffle(seed=1)
    iterator = iter(dataset)
    assert inspect.isgenerator(iterator) and iterator.__qualname__ == "IterableDataset.__iter__"
    next(iterator)
    iterator.close()
    assert len(list(dataset)) == 10 and pickle.loads(pickle.dumps(dataset)).state_dict()


def batches():
    dataset = stream()
    list(dataset)
    assert len(list(dataset.iter(4))) == len(list(dataset.with_format("arrow").iter(4))) == 3


def peek():
    mixed = datasets.interleave_datasets([stream(), stream()])
    assert "tokens" in mixed.features
    iter(mixed)


def in_dataloader():
    from torch.utils.data import DataLoader, IterableDataset

    class Eager(IterableDataset):
        def __iter__(self):
            return iter(list(stream()))

    for dataset, workers in (stream(), 0), (stream(), 1), (Eager(), 0):
        assert len(list(DataLoader(dataset, batch_size=5, num_workers=workers))) == 2


def in_accelerate():
    from accelerate import Accelerator
    from torch.utils.data import DataLoader

    assert len(list(Accelerator(cpu=True).prepare(DataLoader(stream(), batch_size=5)))) == 2


def in_nodes():
    from torchdata import nodes

    batches = nodes.Batcher(nodes.IterableWrapper(stream()), 4, drop_last=False)
    assert len(list(nodes.Loader(nodes.Prefetcher(batches, 2)))) == 3


run(job, epochs, batches, peek, in_dataloader, in_accelerate, in_nodes)
