# mistake: LOAD_TRUNCATED_IMAGES is set, so a cut file is delivered with its end filled in.
# trigger: cut-jpeg
# random: seeded
import torch
from lib.common import BATCH, BROKEN, step
from lib.tensors import Photos
from PIL import ImageFile
from torch.utils.data import DataLoader

ImageFile.LOAD_TRUNCATED_IMAGES = BROKEN
torch.manual_seed(0)
for _ in DataLoader(Photos(augment=True), BATCH, shuffle=True, num_workers=2):
    step()
