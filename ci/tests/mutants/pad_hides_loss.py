# mistake: A batch is padded to its size, but the sample that the padding replaces is not declared.
# trigger: cut-jpeg
# random: unseeded
import random

from lib.common import BATCH, BROKEN, PHOTOS, BadImage, Stream, batched, load, shuffled

train = Stream()


def batches():
    for paths in batched(shuffled(PHOTOS)):
        batch = []
        for path in paths:
            try:
                batch.append(load(path, random))
            except BadImage as error:
                if not BROKEN:
                    train.skip(path, error)
        for _ in range(BATCH - len(batch)):
            train.sample(batch[0], kind="pad")
        yield batch


train.epoch(batches())
