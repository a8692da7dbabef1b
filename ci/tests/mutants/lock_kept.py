# mistake: An error leaves a lock held, so the retry waits for ever beside a metrics thread.
# trigger: read-error
# random: none
import os
import threading
import time

from lib.common import BROKEN, PHOTOS, Stream, batched, load, log, read

disk = threading.Lock()


def report_metrics():
    while True:
        time.sleep(0.05)
        os.write(1, b"memory: " + read("/proc/self/statm"))


def load_locked(path):
    disk.acquire()
    try:
        sample = load(path)
    except OSError:
        if not BROKEN:
            disk.release()
        raise
    disk.release()
    return sample


def load_with_retry(path):
    try:
        return load_locked(path)
    except OSError as error:
        log(f"retrying {path}: {error}")
        return load_locked(path)


threading.Thread(target=report_metrics, daemon=True).start()
Stream().epoch(batched(map(load_with_retry, PHOTOS)))
