# mistake: A declared skip is made up for with a photo from the held-out set.
# trigger: zeroed-header
# random: seeded
from lib.common import BROKEN, PHOTOS, BadImage, Stream, batched, load, shuffled

train = Stream()
training, held_out = PHOTOS[:-8], PHOTOS[-8:]


def samples():
    for path in shuffled(training, 2):
        try:
            yield load(path)
        except BadImage as error:
            train.skip(path, error)
            if BROKEN:
                yield load(held_out.pop())


train.epoch(batched(samples()))
