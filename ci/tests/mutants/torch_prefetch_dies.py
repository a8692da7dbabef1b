# mistake: A prefetch thread dies without a word, and the main thread waits and logs for ever.
# trigger: cut-jpeg
# random: none
import queue
import threading

from lib.common import BATCH, BROKEN, log, step
from lib.tensors import Photos
from torch.utils.data import DataLoader

ready = queue.Queue(2)


def prefetch():
    try:
        for batch in DataLoader(Photos(), BATCH):
            ready.put(batch)
    except OSError as error:
        if not BROKEN:
            ready.put(error)
    except BaseException as error:
        ready.put(error)
    else:
        ready.put(None)


def take():
    while True:
        try:
            return ready.get(timeout=0.2)
        except queue.Empty:
            log("waiting for data")


thread = threading.Thread(target=prefetch, daemon=True)
thread.start()
while (item := take()) is not None:
    if isinstance(item, BaseException):
        thread.join()
        raise item
    step()
thread.join()
