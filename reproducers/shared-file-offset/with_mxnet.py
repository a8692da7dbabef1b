"""Gluon's threads share one RecordIO reader, and spoil a sound file. Usage: FILE.rec [--fixed]"""

from __future__ import annotations

import os
import sys
import warnings
import zlib

import mxnet
from mxnet.gluon.data import DataLoader
from mxnet.gluon.data.vision import ImageRecordDataset


def note(verb: str, *fields: object) -> None:
    """Tells `loaderlab run` what was delivered. Elsewhere it does nothing."""
    with open(os.environ.get("LOADERLAB_LEDGER", os.devnull), "a") as ledger:
        print(verb, "train", *fields, sep="\t", file=ledger)


class Photos(ImageRecordDataset):  # type: ignore[misc]
    def __getitem__(self, index: int) -> tuple[mxnet.nd.NDArray, int]:
        """Goes on after a failure, since failures take several forms."""
        try:
            photo, _ = super().__getitem__(index)
            photo.wait_to_read()
            return mxnet.image.imresize(photo, 64, 64), 0
        except Exception as error:
            warnings.warn(str(error).strip().rpartition("\n")[2], stacklevel=1)
            return mxnet.nd.zeros((64, 64, 3), dtype="uint8"), 1


if __name__ == "__main__":
    photos = Photos(sys.argv[1])
    # Not the last records: once a thread is pushed past the end, the reader never reads again.
    order = list(range(len(photos) // 2)) * 24
    # The mistake: threads seek and read through one reader, with one position and one buffer.
    # The fix: processes, each of which opens the file for itself.
    threads = "--fixed" not in sys.argv
    loader = DataLoader(photos, 8, sampler=order, num_workers=2, thread_pool=threads)
    print(f"reading {sys.argv[1]} with thread_pool={threads}", flush=True)
    failures = 0
    for step, (batch, failed) in enumerate(loader):
        failures += failed.asnumpy().sum()
        for position, photo in enumerate(batch.asnumpy(), start=step * 8):
            note("sample", position, zlib.crc32(photo))
        note("batch")
    if failures:
        sys.exit(f"{failures} of {len(order)} records could not be decoded")
