"""Uses MXNet's loaders, and knows nothing of a watch."""

import mxnet
import numpy
from mxnet.gluon import data
from records import COUNT, run, try_read


def job():
    dataset = data.SimpleDataset(range(COUNT)).transform(try_read)
    loader = data.DataLoader(
        dataset, 4, shuffle=True, batchify_fn=lambda batch: [n for n in batch if n >= 0]
    )
    list(loader)
    next(mxnet.io.NDArrayIter(numpy.arange(COUNT), batch_size=4, shuffle=True))


def epochs():
    loader = data.DataLoader(numpy.arange(10), 4, True, last_batch="discard", num_workers=3)
    assert loader._num_workers == 1
    next(iter(loader))
    assert len(list(loader)) == 2


def arrays():
    return mxnet.io.NDArrayIter(numpy.arange(10), numpy.arange(10), batch_size=4)


def iterator():
    batches = arrays()
    batches.next()
    batches.reset()
    assert len(list(batches)) == 3 and not list(batches)


def threads():
    assert len(list(mxnet.io.PrefetchingIter(arrays()))) == 3


def late_error():
    def fail_late(samples):
        return mxnet.nd.random.normal(0, -1, shape=len(samples))

    try:
        next(iter(data.DataLoader(range(4), 4, batchify_fn=fail_late, thread_pool=True))).asnumpy()
    except mxnet.MXNetError:
        return
    raise AssertionError("the error was taken away")


run(job, epochs, iterator, threads, late_error)
