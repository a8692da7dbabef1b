# environment: torch
# ranks: 1
"""Trains beside a metrics thread, a logging thread and a helper process that uploads reports."""

import contextlib
import json
import logging
import logging.handlers
import os
import queue
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageEnhance
from torch import nn
from torch.utils.data import DataLoader, Dataset

UPLOADER = """
import sys, time
with open("uploaded.jsonl", "w", buffering=1) as remote:
    for line in sys.stdin:
        time.sleep(0.5)
        remote.write(line)
        print("ok", flush=True)
"""

log = logging.getLogger("train")


class Photos(Dataset):
    def __init__(self, root):
        self.paths = sorted(Path(root).glob("*/*.jpg"))

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        path = self.paths[index]
        with Image.open(path) as file:
            image = file.convert("RGB").resize((16, 12))
        image = ImageEnhance.Contrast(image).enhance(random.uniform(0.7, 1.3))
        return np.asarray(image, dtype=np.float32) / 255, int(path.parent.name[-3:])


@contextlib.contextmanager
def logging_thread():
    records = queue.Queue()
    log.addHandler(logging.handlers.QueueHandler(records))
    log.setLevel(logging.INFO)
    listener = logging.handlers.QueueListener(records, logging.StreamHandler())
    listener.start()
    try:
        yield
    finally:
        listener.stop()


@contextlib.contextmanager
def metrics_thread():
    stop = threading.Event()

    def sample():
        with open("metrics.csv", "w", buffering=1) as file:
            while not stop.wait(0.5):
                print(time.time(), time.process_time(), os.getloadavg()[0], sep=",", file=file)

    thread = threading.Thread(target=sample, name="metrics", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextlib.contextmanager
def uploader():
    command = [sys.executable, "-c", UPLOADER]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as helper:

        def upload(record):
            print(json.dumps(record), file=helper.stdin, flush=True)
            if helper.stdout.readline() != "ok\n":
                raise RuntimeError("the uploader has stopped")

        try:
            yield upload
        finally:
            helper.terminate()
            helper.wait()


def main():
    loader = DataLoader(Photos("photos"), batch_size=16, num_workers=2)
    model = nn.Sequential(nn.Flatten(), nn.Dropout(0.2), nn.Linear(16 * 12 * 3, 8))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    history = []
    with logging_thread(), metrics_thread(), uploader() as upload:
        for epoch in range(2):
            for images, labels in loader:
                loss = nn.functional.cross_entropy(model(images), labels)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                history.append({"step": len(history), "loss": loss.item()})
            log.info("epoch %d: loss %.3f", epoch, loss.item())
        for record in history:
            upload(record)
        log.info("uploaded %d records", len(history))


if __name__ == "__main__":
    main()
