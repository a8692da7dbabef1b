# mistake: The worker that replaces a dead one starts its share from the beginning.
# trigger: killed-worker
# random: seeded
from lib.common import BROKEN, PHOTOS, Stream, batched, load, seeded, shuffled
from lib.workers import Worker, WorkerDied

PLAN = list(batched(shuffled(PHOTOS, 4)))


def work(plan):
    for paths in plan:
        yield [load(path, seeded(path)) for path in paths]


def supervised(share):
    received = 0
    try:
        for batch in Worker(work(share)):
            received += 1
            yield batch
    except WorkerDied:
        yield from Worker(work(share if BROKEN else share[received:]))


def batches():
    shares = [supervised(PLAN[0::2]), supervised(PLAN[1::2])]
    while shares:
        share = shares.pop(0)
        if batch := next(share, None):
            shares.append(share)
            yield batch


Stream().epoch(batches())
