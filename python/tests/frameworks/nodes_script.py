"""Uses torchdata.nodes, and knows nothing of a watch."""

from records import COUNT, run, try_read
from torch.utils.data import DataLoader, RandomSampler
from torchdata import nodes


def job():
    numbers = nodes.Mapper(nodes.SamplerWrapper(RandomSampler(range(COUNT))), try_read)
    batches = nodes.Mapper(nodes.Batcher(numbers, 4), lambda batch: [n for n in batch if n >= 0])
    list(nodes.Loader(batches))


def epochs():
    loader = nodes.Loader(nodes.Batcher(nodes.IterableWrapper(range(12)), 4))
    assert next(iter(loader)) == [0, 1, 2, 3]
    loader.load_state_dict(loader.state_dict())
    assert [batch[0] for batch in loader] == [4, 8]
    assert type(iter(loader)).__name__ == "LoaderIterator"


def over_dataloader():
    source = nodes.IterableWrapper(DataLoader(range(10), batch_size=4))
    assert len(list(nodes.Loader(nodes.Prefetcher(source, 2)))) == 3


run(job, epochs, over_dataloader)
