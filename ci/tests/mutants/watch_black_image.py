# mistake: An image that cannot be decoded is replaced by a black one, with its own ID and label.
# trigger: cut-jpeg
# random: unseeded
import random

from lib.common import (
    BROKEN,
    PHOTOS,
    BadImage,
    Sample,
    Stream,
    batched,
    columns,
    label_of,
    load,
    shuffled,
    step,
)
from loaderlab import watch


def samples():
    for path in shuffled(PHOTOS):
        try:
            yield load(path, random)
        except BadImage as error:
            if BROKEN:
                yield Sample(path, label_of(path), bytes(1024))
            else:
                Stream("train.0").skip(path, error)


for _ in watch(map(columns, batched(samples())), "train", ids=lambda batch: batch["path"]):
    step()
