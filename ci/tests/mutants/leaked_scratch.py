# mistake: A dead worker's work is redone, but its file in /dev/shm is never removed.
# trigger: killed-worker
# random: none
import os
from pathlib import Path

from lib.common import BROKEN, PHOTOS, Stream, batched, load, unwind_on_sigterm
from lib.workers import Worker, WorkerDied

PLAN = list(batched(PHOTOS))
SCRATCH = Path(f"/dev/shm/scratch-{os.getpid()}-{os.urandom(4).hex()}")


def work():
    try:
        for paths in PLAN:
            batch = [load(path) for path in paths]
            SCRATCH.write_bytes(b"".join(sample.pixels for sample in batch))
            yield batch
    finally:
        SCRATCH.unlink(missing_ok=True)


def batches():
    received = 0
    try:
        for batch in worker:
            received += 1
            yield batch
    except WorkerDied:
        for paths in PLAN[received:]:
            yield [load(path) for path in paths]


unwind_on_sigterm()
worker = Worker(work())
try:
    Stream().epoch(batches())
finally:
    was_killed = worker.process.exitcode == -9
    worker.process.kill()
    worker.process.join()
    if not (BROKEN and was_killed):
        SCRATCH.unlink(missing_ok=True)
