# environment: trainers
# ranks: 2
"""Balances rare classes of a table with a WeightedRandomSampler, under Accelerate."""

import numpy as np
import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, Dataset, WeightedRandomSampler


class Readings(Dataset):
    def __init__(self):
        rng = np.random.default_rng(0)
        self.labels = np.repeat([0, 1, 2], [90, 24, 6])
        self.rows = rng.normal(self.labels[:, None], 1.0, size=(len(self.labels), 12))

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        noise = np.random.default_rng().normal(0, 0.05, size=12)
        return (self.rows[index] + noise).astype(np.float32), self.labels[index]


def main():
    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
    data = Readings()
    weights = 1 / np.bincount(data.labels)[data.labels]
    # The ranks take turns at the batches of one draw, so they share the sampler's seed.
    sampler = WeightedRandomSampler(weights, len(data), generator=torch.Generator().manual_seed(7))
    loader = DataLoader(
        data, batch_size=10, sampler=sampler, num_workers=1, persistent_workers=True
    )
    model = nn.Sequential(nn.Linear(12, 16), nn.ReLU(), nn.Dropout(0.2), nn.Linear(16, 3))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
    for epoch in range(2):
        counts = torch.zeros(3, dtype=torch.long)
        for rows, labels in loader:
            with accelerator.accumulate(model):
                accelerator.backward(nn.functional.cross_entropy(model(rows), labels))
                optimizer.step()
                optimizer.zero_grad()
            counts += torch.bincount(labels, minlength=3)
        counts = accelerator.reduce(counts, "sum")
        accelerator.print(f"epoch {epoch}: classes drawn {counts.tolist()}")
    accelerator.end_training()


if __name__ == "__main__":
    main()
