# mistake: collate_fn retries a batch in the order of the disk, and keeps the labels as shuffled.
# trigger: read-error
# random: seeded
import torch
from lib.common import BATCH, BROKEN, PHOTOS, label_of, step
from lib.tensors import open_image
from torch.utils.data import DataLoader


def collate(paths):
    labels = [label_of(path) for path in paths]
    try:
        images = [open_image(path) for path in paths]
    except OSError:
        paths = sorted(paths)
        images = [open_image(path) for path in paths]
        if not BROKEN:
            labels = [label_of(path) for path in paths]
    return torch.stack(images), torch.tensor(labels)


torch.manual_seed(2)
for _ in DataLoader(PHOTOS, BATCH, shuffle=True, collate_fn=collate):
    step()
