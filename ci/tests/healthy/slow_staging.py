# environment: torch
# ranks: 1
"""Copies its photos to scratch space at a limited rate, silently, then trains. Spawns a worker."""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset

FILES_PER_SECOND = 14


def stage(source, scratch):
    target = Path(scratch, source.parent.name, source.name)
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)
    time.sleep(1 / FILES_PER_SECOND)  # Spares the shared file server.
    return target


class Photos(Dataset):
    def __init__(self, paths):
        self.paths = paths

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        path = self.paths[index]
        with Image.open(path) as image:
            small = image.convert("RGB").rotate(np.random.uniform(-15, 15)).resize((16, 12))
        return np.asarray(small, dtype=np.float32) / 255, int(path.parent.name[-3:])


def main():
    sources = sorted(Path("photos").glob("*/*.jpg"))
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=".") as scratch:
        with ThreadPoolExecutor(max_workers=1) as pool:
            copies = pool.map(lambda source: stage(source, scratch), sources)
            model = nn.Sequential(nn.Flatten(), nn.Dropout(0.1), nn.Linear(16 * 12 * 3, 8))
            optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
            paths = list(copies)
        loader = DataLoader(
            Photos(paths),
            batch_size=16,
            shuffle=True,
            num_workers=1,
            persistent_workers=True,
            multiprocessing_context="spawn",
        )
        for epoch in range(2):
            for images, labels in loader:
                loss = nn.functional.cross_entropy(model(images), labels)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            print(f"epoch {epoch}: loss {loss.item():.3f}", flush=True)


if __name__ == "__main__":
    main()
