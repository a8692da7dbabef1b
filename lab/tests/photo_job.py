"""A loader over photos/, for the tests of damage and of --stop-after. Its words choose its ways."""

import glob
import mmap
import os
import subprocess
import sys
import time
import zlib

WAYS = set(sys.argv[1:])
LEDGER = os.open(os.environ["LOADERLAB_LEDGER"], os.O_WRONLY | os.O_APPEND)


def say(*fields):
    os.write(LEDGER, ("\t".join(map(str, fields)) + "\n").encode())


def read(path):
    with open(path, "rb") as file:
        if "looks" in WAYS:
            os.pread(file.fileno(), 1 << 20, 0)
        contents = file.read()
    # A mapping is no read, so it stands in for a manifest of checksums.
    if "verifies" in WAYS:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as sound:
            return contents if contents == sound[:] else file.read()
    return contents


def samples(files):
    queue = list(files)
    while queue:
        path = queue.pop(0)
        try:
            yield path, zlib.crc32(read(path))
        except OSError:
            if "retries-later" in WAYS:
                queue.append(path)
            elif "zeros" in WAYS:
                yield path, 0
            if "leaks" in WAYS:
                os.close(os.open("/dev/shm/left", os.O_CREAT))


def epoch(files):
    say("begin", "train", os.getpid())
    if "filters" in WAYS:
        say("skip", "train", files.pop(), "too long")
    ready = reversed(list(samples(files))) if "reads-all-first" in WAYS else samples(files)
    for count, (path, digest) in enumerate(ready, 1):
        say("sample", "train", "-" if "no-ids" in WAYS else path, digest)
        if count % 2 == 0:
            say("batch", "train")
        if "slow" in WAYS:
            time.sleep(0.05)
    say("epoch", "train")


if "has-child" in WAYS:
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
if "holds" in WAYS or "tidies" in WAYS:
    os.close(os.open("/dev/shm/held", os.O_CREAT))
try:
    epoch(sorted(glob.glob("photos/train/*/*.jpg")))
    while "endless" in WAYS:
        epoch(sorted(glob.glob("photos/train/*/*.jpg")))
finally:
    if "tidies" in WAYS:
        os.unlink("/dev/shm/held")
