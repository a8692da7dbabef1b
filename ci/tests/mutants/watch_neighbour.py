# mistake: A bad photo gets the pixels of the one before it in its class, under its own ID.
# trigger: cut-jpeg
# random: seeded
from lib.common import (
    BROKEN,
    PHOTOS,
    BadImage,
    Stream,
    batched,
    columns,
    load,
    seeded,
    shuffled,
    step,
)
from loaderlab import watch


class Loader:
    epoch = 0

    def samples(self):
        for path in shuffled(PHOTOS, self.epoch):
            rng = seeded(path, self.epoch)
            try:
                yield load(path, rng)
            except BadImage as error:
                if BROKEN:
                    yield load(PHOTOS[PHOTOS.index(path) - 8], rng)._replace(path=path)
                else:
                    Stream("train.0").skip(path, error)

    def __iter__(self):
        self.epoch += 1
        return map(columns, batched(self.samples()))


loader = watch(Loader(), "train", ids=lambda batch: batch["path"])
for _epoch in range(2):
    for _ in loader:
        step()
