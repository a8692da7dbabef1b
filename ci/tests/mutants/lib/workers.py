"""A worker process with a pipe of its own, so that its death can leave no lock held."""

import contextlib
import multiprocessing

FORK = multiprocessing.get_context("fork")


class WorkerDied(Exception):
    pass


class Worker:
    """Runs through `items`, a generator, in a child. Iterating over the worker receives them."""

    def __init__(self, items):
        self.pipe, theirs = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=self.serve, args=(items, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def serve(self, items, pipe):
        self.pipe.close()
        with contextlib.suppress(BrokenPipeError):
            for item in items:
                pipe.send(item)
            pipe.send(None)

    def __iter__(self):
        return self

    def __next__(self):
        try:
            item = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join()
            raise WorkerDied(f"a worker ended with status {self.process.exitcode}") from None
        if item is None:
            self.process.join()
            raise StopIteration
        return item
