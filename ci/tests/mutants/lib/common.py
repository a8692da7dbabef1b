"""What the Python loaders share: the photos, a stand-in for a decoder, and the ledger."""

import glob
import hashlib
import os
import random
import signal
import sys
import time
from collections import namedtuple

if sys.argv[1:] not in (["sound"], ["broken"]):
    sys.exit(f"usage: {sys.argv[0]} sound|broken")

BROKEN = sys.argv[1] == "broken"
BATCH = 8
# In order of file name, neighbours belong to different classes.
PHOTOS = sorted(glob.glob("photos/*/*.jpg"), key=os.path.basename)

Sample = namedtuple("Sample", "path label pixels")


class BadImage(ValueError):
    pass


def label_of(path):
    return int(os.path.dirname(path)[-3:])


def read(path):
    with open(path, "rb") as file:
        return file.read()


def decode(data):
    """Returns the bytes between a JPEG's first and last marker, which stand in for pixels."""
    if data[:2] != b"\xff\xd8":
        raise BadImage("not a JPEG")
    if data[-2:] != b"\xff\xd9":
        raise BadImage("truncated")
    return bytes(data[2:-2])


def augment(pixels, rng):
    shift = rng.randrange(len(pixels))
    return pixels[shift:] + pixels[:shift]


def seeded(path, epoch=0):
    """Returns a generator for one sample, whose draws depend on no other sample."""
    return random.Random(f"{epoch}:{path}")


def load(path, rng=None):
    pixels = decode(read(path))
    return Sample(path, label_of(path), augment(pixels, rng) if rng else pixels)


def shuffled(items, seed=None):
    return random.Random(seed).sample(items, len(items))


def batched(items):
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


def columns(samples):
    """Collates samples into a batch for `watch`."""
    return {field: [getattr(sample, field) for sample in samples] for field in Sample._fields}


def step():
    """Stands in for training on one batch."""
    time.sleep(0.003)


def log(message):
    print(message, file=sys.stderr, flush=True)


def unwind_on_sigterm():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))


class Stream:
    """Writes the ledger lines of one stream."""

    def __init__(self, name="train"):
        self.name = f"{name}@0"

    def write(self, kind, *fields):
        with open(os.environ.get("LOADERLAB_LEDGER", os.devnull), "a") as ledger:
            ledger.write("\t".join(map(str, (kind, self.name, *fields))) + "\n")

    def skip(self, path, reason):
        self.write("skip", path, reason)

    def sample(self, sample, kind="sample"):
        digest = hashlib.sha256(b"%d:" % sample.label + sample.pixels).hexdigest()[:32]
        self.write(kind, sample.path, digest)

    def epoch(self, batches, limit=None):
        """Trains on all the batches, or stops on purpose after `limit` of them."""
        self.write("begin", os.getpid())
        self.write("wait")
        for count, batch in enumerate(batches, 1):
            for sample in batch:
                self.sample(sample)
            self.write("batch")
            step()
            if count == limit:
                self.write("stop")
                return
            self.write("wait")
        self.write("epoch")
