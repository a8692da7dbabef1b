"""A PyTorch job with one planted trouble, or none. Usage: MODE"""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import torch
from torch.utils.data import DataLoader

MODE = sys.argv[1]
RANK = int(os.environ.get("RANK", -1))
POOL = ThreadPoolExecutor(1)


class Photos:
    def __init__(self):
        self.paths = [f"/photos/{index}.jpg" for index in range(512)]
        self.kept = []
        if MODE == "zip":
            with zipfile.ZipFile(sys.argv[2], "w") as archive:
                for path in self.paths:
                    archive.writestr(path, os.urandom(20000))
            self.archive = zipfile.ZipFile(sys.argv[2])

    def __len__(self):
        return 496 if MODE == "uneven" and RANK == 0 else 512

    def __getitem__(self, index):
        if MODE == "leak" or (MODE == "cache" and len(self.kept) < 160):
            self.kept.append(b"x" * (512 << 10))
        if MODE == "slow":
            time.sleep(0.01)
        if MODE == "zip":
            for _ in range(50):
                self.archive.read(self.paths[index])
        if index == 77:
            self.misbehave()
        return torch.tensor([index])

    def misbehave(self):
        if MODE in ("SIGSEGV", "SIGKILL", "SIGABRT"):
            os.kill(os.getpid(), signal.Signals[MODE])
        if MODE == "spike":
            time.sleep(3)
        while MODE == "spins":
            pass
        if MODE == "overdue":
            time.sleep(600)
        if MODE in ("deadlock", "timeout") or (MODE == "stuck-rank" and RANK == 1):
            POOL.submit(int).result()
        if MODE == "reader-dies":
            results = queue.Queue()
            threading.Thread(target=lambda: results.put(int("bad header"))).start()
            results.get()
        if MODE in ("raises", "caught", "got-over"):
            raise OSError(
                5, "Input/output error", f"https://host/77?token={os.environ['API_TOKEN']}"
            )


def log():
    while True:
        print("metrics", file=sys.stderr, flush=True)
        time.sleep(0.2)


def crash(*_):
    os.kill(os.getpid(), signal.SIGSEGV)


def crash_a_writer():
    """With UNSEEN_UNTIL, the recorder first meets the writer as a zombie, or once it is reaped."""
    until, recorder = (
        os.environ.get("UNSEEN_UNTIL"),
        int(os.environ["LOADERLAB_MONITOR"].split()[0]),
    )
    writer = multiprocessing.get_context(os.environ.get("START", "fork")).Process(target=crash)
    if until:
        os.kill(recorder, signal.SIGSTOP)
    writer.start()
    if until == "zombie":
        os.waitid(os.P_PID, writer.pid, os.WEXITED | os.WNOWAIT)
        os.kill(recorder, signal.SIGCONT)
        sys.stdin.read()
    writer.join()
    os.kill(recorder, signal.SIGCONT)
    sys.exit(1)


def train():
    start = "spawn" if MODE == "spawn" else "fork"
    loader = DataLoader(
        Photos(),
        3 if MODE == "keeps" else 8,
        num_workers=2,
        multiprocessing_context=start,
        worker_init_fn=crash if MODE == "crash-at-start" else None,
    )
    batches = iter(loader)
    for step, batch in enumerate(batches):
        if MODE in ("timeout", "overdue") and step == 8:
            batches._timeout = 4  # not before, when a busy machine could run into it
        print(batch.sum().item())
        if RANK >= 0:
            torch.distributed.all_reduce(batch)
        if MODE == "keeps":
            loader.dataset.kept.append(batch)
            time.sleep(0.04)
        if MODE == "model":
            time.sleep(0.05)
        if MODE == "killed" and step == 9:
            os.kill(os.getpid(), signal.SIGKILL)
        if MODE == "heartbeat" and step == 3:
            threading.Thread(target=log, daemon=True).start()
            threading.Event().wait()
        if MODE == "hook-fails" and step == 3:
            sys.modules["_loaderlab_injected._monitor.loaders"].monotonic_ns = None


if __name__ == "__main__":
    if MODE in ("deadlock", "timeout", "stuck-rank"):
        POOL.submit(int).result()
    if RANK >= 0:
        torch.distributed.init_process_group(
            "gloo", f"file://{sys.argv[2]}", rank=RANK, world_size=2
        )
    try:
        train()
    except RuntimeError:
        if MODE == "timeout":  # which leaves the recorder no time to look afterwards
            for worker in multiprocessing.active_children():
                worker.terminate()
        raise
    except OSError:
        if MODE not in ("caught", "got-over"):
            raise
    if MODE == "got-over":
        list(DataLoader(range(3)))
        sys.exit("accuracy below target")
    if MODE == "writer-crashes":
        crash_a_writer()
    if MODE == "caught":
        torch.ones(2, 3) @ torch.ones(2, 3)
    if MODE == "uneven":
        threading.Event().wait()
