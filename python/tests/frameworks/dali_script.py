"""Uses DALI, and knows nothing of a watch."""

import sys

import numpy
from nvidia.dali import Pipeline, fn
from nvidia.dali.plugin.base_iterator import _DaliBaseIterator
from records import readable, run


def pipeline_of(outputs, **settings):
    pipeline = Pipeline(4, num_threads=1, device_id=None, **settings)
    with pipeline:
        pipeline.set_outputs(*outputs())
    return pipeline


def files():
    return fn.readers.file(
        file_root=sys.argv[2], files=[f"{n}.txt" for n in range(12)], random_shuffle=True, name="r"
    )


class Iterator(_DaliBaseIterator):
    """Like those of the plugins, which each need their framework, it fetches a batch ahead."""

    def __init__(self, pipeline):
        super().__init__(pipeline, reader_name="r", auto_reset=True)
        self.ahead = None
        self.ahead = next(self)

    def __next__(self):
        batch, self.ahead = self.ahead, None
        if batch is None:
            batch = [{"label": numpy.array(self._get_outputs()[0][1].as_tensor())}]
            self._schedule_runs()
            self._advance_and_check_drop_last()
        return batch


def drain(pipeline):
    try:
        while True:
            pipeline.run()
    except StopIteration:
        pipeline.reset()


def job():
    numbers = [numpy.array(number) for number in readable()]
    batches = [numbers[start : start + 4] for start in range(0, len(numbers), 4)]
    drain(pipeline_of(lambda: [fn.external_source(batches)]))
    pipeline_of(lambda: [*files(), fn.random.uniform()]).run()


def steps():
    pipeline = pipeline_of(files, seed=7)
    for _ in range(3):
        pipeline.run()
    assert pipeline.seed == 7


def epochs():
    ragged = [[numpy.zeros(size) for size in range(1, 5)]] * 2
    pipeline = pipeline_of(lambda: [fn.external_source(ragged, cycle="raise")])
    drain(pipeline)
    drain(pipeline)


def iterator():
    batches = Iterator(pipeline_of(files))
    assert len(list(batches)) == len(list(batches)) == 3


run(job, steps, epochs, iterator)
