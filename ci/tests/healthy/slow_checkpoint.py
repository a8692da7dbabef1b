# environment: torch
# ranks: 1
"""Waits, silently, while a child process writes a checkpoint as slowly as to a network disk."""

import io
import math
import multiprocessing
import os
import time

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, get_worker_info


class Windows(Dataset):
    def __init__(self, series, width):
        self.series, self.width = series, width
        self.rng = np.random.default_rng()

    def __len__(self):
        return len(self.series) - self.width

    def __getitem__(self, index):
        end = index + self.width
        noise = self.rng.normal(0, 0.02, self.width).astype(np.float32)
        return self.series[index:end] + noise, self.series[end]


def give_own_generator(worker_id):
    worker = get_worker_info()
    worker.dataset.rng = np.random.default_rng(worker.seed)


def write_slowly(payload, path, pieces=20):
    size = math.ceil(len(payload) / pieces)
    with open(f"{path}.part", "wb") as file:
        for start in range(0, len(payload), size):
            file.write(payload[start : start + size])
            file.flush()
            time.sleep(0.35)
        os.fsync(file.fileno())
    os.replace(f"{path}.part", path)


def save(state, path):
    buffer = io.BytesIO()
    torch.save(state, buffer)
    writer = multiprocessing.Process(
        target=write_slowly, args=(buffer.getvalue(), path), daemon=True
    )
    writer.start()
    writer.join()
    if writer.exitcode != 0:
        raise RuntimeError(f"could not write {path}")


def main():
    series = np.sin(np.arange(150) / 5) + np.random.normal(0, 0.1, 150)
    loader = DataLoader(
        Windows(series.astype(np.float32), 16),
        batch_size=16,
        shuffle=True,
        drop_last=True,
        num_workers=2,
        persistent_workers=True,
        worker_init_fn=give_own_generator,
    )
    model = nn.Sequential(nn.Linear(16, 32), nn.Tanh(), nn.Linear(32, 1), nn.Flatten(0))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for epoch in range(2):
        for windows, targets in loader:
            loss = nn.functional.mse_loss(model(windows), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}", flush=True)
        if epoch % 5 == 0:
            save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, "forecast.pt")


if __name__ == "__main__":
    main()
