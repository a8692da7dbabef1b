# mistake: A sample is declared skipped at its first failure, and then delivered by the retry.
# trigger: read-error
# random: none
from lib.common import BROKEN, PHOTOS, Stream, batched, load

train = Stream()


def samples():
    later = []
    for path in PHOTOS:
        try:
            yield load(path)
        except OSError as error:
            later.append(path)
            if BROKEN:
                train.skip(path, error)
    yield from map(load, later)


train.epoch(batched(samples()))
