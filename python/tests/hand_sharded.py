"""Ways to cut a dataset up among two ranks by hand. Usage: RANK=N hand_sharded.py WAY"""

import os
import sys

import torch
from torch.utils import data

RANK, WAY = int(os.environ["RANK"]), sys.argv[1]
everything = torch.arange(40)

if WAY == "split":  # each rank splits by a seed of its own
    train = data.random_split(everything, [32, 8])[0]
    loader = data.DataLoader(train, 4, sampler=data.DistributedSampler(train, 2, RANK))
elif WAY == "slice":
    loader = data.DataLoader(everything[RANK::2], 4)
else:
    loader = data.DataLoader(data.Subset(everything, range(RANK, 40, 2)), 4, shuffle=True)
if RANK == 0:
    list(data.DataLoader(data.Subset(torch.arange(7), range(5)), 4))
    next(iter(loader))
for _ in range(2):
    list(loader)
