# mistake: A bad file is read again without limit, while a monitor process goes on logging.
# trigger: zeroed-header
# random: none
import itertools
import os
import time

from lib.common import BROKEN, PHOTOS, BadImage, Stream, batched, load, log, read
from lib.workers import FORK

train = Stream()


def monitor(parent):
    while os.getppid() == parent:
        log(f"load: {read('/proc/loadavg').decode().strip()}")
        time.sleep(0.05)


def samples():
    for path in PHOTOS:
        for _ in itertools.count() if BROKEN else range(3):
            try:
                yield load(path)
                break
            except (BadImage, OSError):
                time.sleep(0.01)
        else:
            train.skip(path, "failed three times")


FORK.Process(target=monitor, args=(os.getpid(),), daemon=True).start()
train.epoch(batched(samples()))
