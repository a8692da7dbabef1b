# mistake: After a worker dies its epoch is finished without it, but the next epoch is empty.
# trigger: killed-worker
# random: unseeded
import random

from lib.common import BROKEN, PHOTOS, batched, columns, load, shuffled, step
from lib.workers import Worker, WorkerDied
from loaderlab import watch


def make_batch(paths):
    return columns([load(path, random) for path in paths])


class Loader:
    """One worker serves both epochs."""

    def __init__(self):
        self.plans = [list(batched(shuffled(PHOTOS))) for _ in range(2)]
        self.worker = Worker(make_batch(paths) for plan in self.plans for paths in plan)

    def __iter__(self):
        if BROKEN and not self.worker:
            return
        for paths in self.plans.pop(0):
            try:
                batch = next(self.worker) if self.worker else make_batch(paths)
            except WorkerDied:
                self.worker = None
                batch = make_batch(paths)
            yield batch


loader = watch(Loader(), "train", ids=lambda batch: batch["path"])
for _epoch in range(2):
    for _ in loader:
        step()
