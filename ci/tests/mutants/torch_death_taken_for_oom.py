# mistake: Any RuntimeError is taken for lack of memory, so a worker's death only ends the epoch.
# trigger: killed-worker
# random: seeded
# shows: by a race, since PyTorch may raise ConnectionResetError first
import torch
from lib.common import BATCH, BROKEN, log, step
from lib.tensors import Photos
from torch.utils.data import DataLoader

torch.manual_seed(1)
loader = DataLoader(Photos(), BATCH, shuffle=True, num_workers=1)
for _epoch in range(2):
    try:
        for _ in loader:
            step()
    except RuntimeError as error:
        if not BROKEN and "out of memory" not in str(error):
            raise
        log("out of memory: going on with the next epoch")
