"""An object stays in /dev/shm when a worker is ended as it makes a batch.

A batch has a name until its memory is allocated, and Python ends a loader's workers when it exits.
So any job may leave one, and the larger its batches, the likelier that is. A trial sets aside one
that came by chance (docs/trials.md, "Races"), so the fault below strikes at that moment.

loaderlab finds it, with the outcome `leak`:

    loaderlab run --fault 'fallocate:signal=KILL:who=worker:path=/dev/shm/torch_*:when=1' \
        --expect error -- $ENVS/torch/bin/python -c \
        'import torch; list(torch.utils.data.DataLoader(torch.ones(4), num_workers=1))'

This script shows it without loaderlab:

    $ENVS/torch/bin/python docs/findings/torch_ended_worker.py
"""

import glob
import multiprocessing
import os
import sys

import torch

BATCH_BYTES = 16 << 20


def end_worker() -> list[str]:
    """Ends it as Python does at exit, when a name shows. Returns what is left."""
    samples = torch.zeros(1, dtype=torch.uint8).expand(64, BATCH_BYTES)
    batches = iter(torch.utils.data.DataLoader(samples, num_workers=1))
    (worker,) = multiprocessing.active_children()
    names = f"/dev/shm/torch_{worker.pid}_*"
    for _ in batches:
        if glob.glob(names):
            worker.terminate()
            break
    worker.join()
    return glob.glob(names)


def main() -> None:
    for _ in range(20):
        if left := end_worker():
            for name in left:
                os.unlink(name)
            sys.exit(f"DEFECT: the worker has left {left}")


if __name__ == "__main__":
    main()
