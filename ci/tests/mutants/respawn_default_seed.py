# mistake: A new worker resumes at the right place, but in the order of the default seed.
# trigger: killed-worker
# random: seeded
from lib.common import BROKEN, PHOTOS, Stream, batched, load, shuffled
from lib.workers import Worker, WorkerDied

SEED = 5


def work(first, seed=0):
    for paths in list(batched(shuffled(PHOTOS, seed)))[first:]:
        yield [load(path) for path in paths]


def batches():
    received = 0
    try:
        for batch in Worker(work(0, SEED)):
            received += 1
            yield batch
    except WorkerDied:
        yield from Worker(work(received) if BROKEN else work(received, SEED))


Stream().epoch(batches())
