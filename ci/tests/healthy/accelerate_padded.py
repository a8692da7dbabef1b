# environment: trainers
# ranks: 2
"""Trains with Accelerate on 77 photos and validates on 23, so it pads both last batches."""

from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Photos(Dataset):
    def __init__(self, paths, augment):
        self.paths, self.augment = paths, augment

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        path = self.paths[index]
        with Image.open(path) as image:
            pixels = np.asarray(image.convert("RGB").resize((20, 20)), dtype=np.float32) / 255
        top, left = np.random.randint(0, 5, size=2) if self.augment else (2, 2)
        crop = pixels[top : top + 16, left : left + 16].copy()
        return {"image": torch.from_numpy(crop), "label": int(path.parent.name[-3:])}


def main():
    accelerator = Accelerator(cpu=True)
    set_seed(42, device_specific=True)
    paths = sorted(Path("photos").glob("*/*.jpg"), key=lambda path: path.name)
    train_loader = DataLoader(Photos(paths[:77], True), batch_size=8, shuffle=True, num_workers=2)
    val_loader = DataLoader(Photos(paths[77:], False), batch_size=8)
    model = nn.Sequential(nn.Flatten(), nn.Linear(768, 16), nn.Dropout(0.1), nn.Linear(16, 8))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    model, optimizer, train_loader, val_loader = accelerator.prepare(
        model, optimizer, train_loader, val_loader
    )
    for epoch in range(2):
        model.train()
        for batch in train_loader:
            optimizer.zero_grad()
            accelerator.backward(nn.functional.cross_entropy(model(batch["image"]), batch["label"]))
            optimizer.step()
        model.eval()
        hits = []
        for batch in val_loader:
            with torch.no_grad():
                guesses = model(batch["image"]).argmax(1)
            guesses, labels = accelerator.gather_for_metrics((guesses, batch["label"]))
            hits += (guesses == labels).tolist()
        accelerator.print(f"epoch {epoch}: {sum(hits)} of {len(hits)} right")
    accelerator.end_training()


if __name__ == "__main__":
    main()
