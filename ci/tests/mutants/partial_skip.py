# mistake: A whole batch is dropped for one bad file, and only that file is declared.
# trigger: zeroed-header
# random: seeded
from lib.common import BROKEN, PHOTOS, BadImage, Stream, batched, load, seeded, shuffled

train = Stream()


def batches():
    for paths in batched(shuffled(PHOTOS, 1)):
        batch = []
        try:
            for path in paths:
                batch.append(load(path, seeded(path)))
        except BadImage as error:
            for dropped in [path] if BROKEN else paths:
                train.skip(dropped, error)
        else:
            yield batch


train.epoch(batches())
