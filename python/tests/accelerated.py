"""Loaders that Accelerate pads or wraps, for torchrun. None of their repeats is a mistake."""

import torch
from accelerate import Accelerator, DataLoaderConfiguration
from torch.utils import data

for split in (False, True):
    config = DataLoaderConfiguration(split_batches=split)
    accelerator = Accelerator(cpu=True, dataloader_config=config)
    padded = accelerator.prepare(data.DataLoader(torch.arange(50), 8, shuffle=True))
    assert sum(len(accelerator.gather_for_metrics(batch)) for batch in padded) == 50

sampler = data.WeightedRandomSampler([1.0] * 64, 64)
for _ in accelerator.prepare(data.DataLoader(torch.arange(64), 8, sampler=sampler)):
    pass
accelerator.end_training()
