"""With batching by stream, LitData's combined dataset resumes in another order."""

import atexit
import functools
import itertools
import shutil
import sys
import tempfile
from typing import Any

import litdata
from litdata.streaming import Cache


@functools.cache
def chunks(first: int, count: int) -> str:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    cache = Cache(folder, chunk_size=5)
    for index in range(count):
        cache[index] = first + index
    cache.done()
    cache.merge()
    return folder


def make() -> Any:
    parts = [litdata.StreamingDataset(chunks(0, 42)), litdata.StreamingDataset(chunks(100, 20))]
    combined = litdata.CombinedStreamingDataset(parts, seed=1, batching_method="per_stream")
    return litdata.StreamingDataLoader(combined, batch_size=4)


def ids(items: Any) -> list[int]:
    return [int(n) for batch in items for n in batch]


def main() -> None:
    first, second = make(), make()
    got = ids(itertools.islice(first, 5))
    second.load_state_dict(first.state_dict())
    got += ids(second)
    expected = ids(make())
    if got != expected:
        sys.exit(f"DEFECT: the order is {got}, and should be {expected}")


if __name__ == "__main__":
    main()
