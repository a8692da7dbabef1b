"""Uses Grain, and knows nothing of a watch."""

import random

import grain
from absl import flags
from records import COUNT, run, try_read

FEW_THREADS = grain.ReadOptions(2, 4)


class Files:
    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        return try_read(index)


class Nested:
    """Each of its samples comes out of another dataset."""

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return sum(grain.MapDataset.range(index + 1).to_iter_dataset(FEW_THREADS))


class Own(grain.IterDataset):
    def __iter__(self):
        return self._parent.__iter__()


def numbers():
    return grain.MapDataset.range(10).to_iter_dataset(FEW_THREADS)


def job():
    dataset = grain.MapDataset.source(Files()).shuffle(random.getrandbits(30))
    list(dataset.filter(lambda number: number >= 0).to_iter_dataset(FEW_THREADS).batch(4))


def epochs():
    dataset = grain.MapDataset.range(10).shuffle(1).batch(4, drop_remainder=True)
    next(iter(dataset))
    assert len(list(dataset)) == 2


def threads():
    dataset = grain.MapDataset.source(Nested()).to_iter_dataset(FEW_THREADS)
    iterator = iter(grain.experimental.ThreadPrefetchIterDataset(dataset, prefetch_buffer_size=2))
    iterator.start_prefetch()
    assert type(iterator).__name__ == "ThreadPrefetchDatasetIterator"
    assert list(iterator) == [0, 1, 3, 6]


def workers():
    dataset = Own(grain.MapDataset.source(Nested()).to_iter_dataset(FEW_THREADS))
    assert list(dataset.mp_prefetch(grain.MultiprocessingOptions(3))) == [0, 1, 3, 6]


def loader():
    sampler = grain.samplers.IndexSampler(10, shuffle=True, num_epochs=1, seed=1)
    operations = [grain.transforms.Batch(4)]
    iterator = iter(grain.DataLoader(data_source=range(10), sampler=sampler, operations=operations))
    assert b'"worker_count": 1' in iterator.get_state()
    assert len(list(iterator)) == 3


def recovery():
    errors = [OSError()]

    def fail_once(number):
        if number == 5 and errors:
            raise errors.pop()
        return number

    dataset = numbers().map(fail_once)
    iterator = iter(dataset)
    try:
        while True:
            state = iterator.get_state()
            next(iterator)
    except OSError:
        iterator = iter(dataset)
    iterator.set_state(state)
    assert list(iterator) == [5, 6, 7, 8, 9]


def failing_hook():
    class Unreadable:
        def __array__(self):
            raise ValueError

    assert len(list(numbers().map(lambda number: Unreadable()))) == 10


if __name__ == "__main__":
    flags.FLAGS.mark_as_parsed()
    run(job, epochs, threads, workers, loader, recovery, failing_hook)
