# mistake: The fallback without workers numbers the classes in the order in which it meets them.
# trigger: no-shm
# random: seeded
import os

from lib.common import BROKEN, PHOTOS, Stream, batched, load, log, shuffled
from lib.workers import FORK, Worker

ORDER = shuffled(PHOTOS, 6)


def work(lock):
    for paths in batched(ORDER):
        with lock:
            batch = [load(path) for path in paths]
        yield batch


def without_workers():
    folders = dict.fromkeys(map(os.path.dirname, ORDER))
    classes = list(folders) if BROKEN else sorted(folders)
    for path in ORDER:
        yield load(path)._replace(label=classes.index(os.path.dirname(path)))


try:
    batches = Worker(work(FORK.Lock()))
except OSError as error:
    log(f"no semaphores ({error}): loading without workers")
    batches = batched(without_workers())
Stream().epoch(batches)
