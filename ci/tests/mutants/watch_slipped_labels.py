# mistake: Labels are zipped with the images that survive, so they slip after a declared skip.
# trigger: zeroed-header
# random: unseeded
import random

from lib.common import (
    BROKEN,
    PHOTOS,
    BadImage,
    Stream,
    batched,
    columns,
    label_of,
    load,
    shuffled,
    step,
)
from loaderlab import watch


def survivors(paths):
    for path in paths:
        try:
            yield load(path, random)
        except BadImage as error:
            Stream("train.0").skip(path, error)


def samples():
    paths = shuffled(PHOTOS)
    for sample, path in zip(survivors(paths), paths):
        yield sample._replace(label=label_of(path if BROKEN else sample.path))


for _ in watch(map(columns, batched(samples())), "train", ids=lambda batch: batch["path"]):
    step()
