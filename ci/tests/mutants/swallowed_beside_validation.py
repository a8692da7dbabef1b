# mistake: An error silently ends the epoch that it strikes, between a sanity check and validation.
# trigger: cut-jpeg
# random: none
import os

from lib.common import BROKEN, PHOTOS, BadImage, Stream, batched, load

train, validation = Stream("train"), Stream("validation")


def samples(stream, paths):
    for path in paths:
        try:
            yield load(path)
        except BadImage as error:
            if BROKEN:
                raise
            stream.skip(path, error)


def run(stream, paths, limit=None):
    try:
        stream.epoch(batched(samples(stream, paths)), limit)
    except BadImage:
        stream.write("begin", os.getpid())


run(validation, PHOTOS[-32:], limit=2)
run(train, PHOTOS[:-32])
run(validation, PHOTOS[-32:])
