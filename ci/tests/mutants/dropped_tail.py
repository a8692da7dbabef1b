# mistake: A declared skip leaves the last batch short, and that batch is never delivered.
# trigger: cut-jpeg
# random: seeded
from lib.common import BATCH, BROKEN, PHOTOS, BadImage, Stream, load, shuffled

train = Stream()


def batches():
    batch = []
    for path in shuffled(PHOTOS, 3):
        try:
            batch.append(load(path))
        except BadImage as error:
            train.skip(path, error)
        if len(batch) == BATCH:
            yield batch
            batch = []
    if batch and not BROKEN:
        yield batch


train.epoch(batches())
