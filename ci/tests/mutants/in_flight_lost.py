# mistake: A dead worker is replaced, but the batch that was awaited from it is never redone.
# trigger: killed-worker
# random: none
from lib.common import BROKEN, PHOTOS, Stream, batched, load
from lib.workers import Worker, WorkerDied

PLAN = list(batched(PHOTOS))


def start(first):
    return Worker([load(path) for path in paths] for paths in PLAN[first::2])


def batches():
    workers = [start(0), start(1)]
    later = []
    for index, paths in enumerate(PLAN):
        try:
            yield next(workers[index % 2])
        except WorkerDied:
            workers[index % 2] = start(index + 2)
            if not BROKEN:
                later.append(paths)
    for paths in later:
        yield [load(path) for path in paths]


Stream().epoch(batches())
