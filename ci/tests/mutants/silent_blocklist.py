# mistake: A file that failed once is declared in that epoch, and silently left out of the next.
# trigger: read-error
# random: seeded
from lib.common import BROKEN, PHOTOS, Stream, batched, load, seeded, shuffled

train = Stream()
blocked = set()


def samples(epoch):
    for path in shuffled(PHOTOS, epoch):
        if BROKEN and path in blocked:
            continue
        try:
            yield load(path, seeded(path, epoch))
        except OSError as error:
            blocked.add(path)
            train.skip(path, error)


for epoch in range(2):
    train.epoch(batched(samples(epoch)))
