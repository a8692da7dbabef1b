import tempfile

from litdata import CombinedStreamingDataset, StreamingDataLoader, StreamingDataset
from litdata.streaming.cache import Cache


def written(rows):
    folder = tempfile.mkdtemp()
    cache = Cache(folder, chunk_size=4)
    for index, row in enumerate(rows):
        cache[index] = row
    cache.done()
    cache.merge()
    return StreamingDataset(folder)


def combined():
    both = CombinedStreamingDataset([written(range(12)), written(range(12, 24))])
    return StreamingDataLoader(both, batch_size=2)
