"""An object stays in /dev/shm when a batch's shared memory is refused.

The worker reports the error, but does not remove the object that it has just made.
Where some batches fit, the run may hang instead, so the trial has room for none.

loaderlab finds it, with the outcome `leak`:

    loaderlab suite --subject torch --shm 1m --filter 'batches meet the limit'

This script shows it without loaderlab:

    $ENVS/torch/bin/python docs/findings/torch_shm_leak.py
"""

import contextlib
import glob
import multiprocessing
import os
import resource
import sys

import torch


def refuse_memory(worker: int) -> None:
    """A limit on the size of files stands in for a full /dev/shm."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


def main() -> None:
    samples = torch.zeros(4, 4096)
    batches = iter(
        torch.utils.data.DataLoader(samples, 4, num_workers=1, worker_init_fn=refuse_memory)
    )
    (worker,) = multiprocessing.active_children()
    with contextlib.suppress(RuntimeError):
        next(batches)
    list(batches)
    worker.join()
    if left := glob.glob(f"/dev/shm/torch_{worker.pid}_*"):
        for name in left:
            os.unlink(name)
        sys.exit(f"DEFECT: the worker has left {left}")


if __name__ == "__main__":
    main()
