# mistake: collate_fn keeps the batch full by repeating a good sample in place of a bad one.
# trigger: zeroed-header
# random: unseeded
from lib.common import BATCH, BROKEN, step
from lib.tensors import Photos
from torch.utils.data import DataLoader, default_collate


class NoneIfBad(Photos):
    def __getitem__(self, index):
        try:
            return super().__getitem__(index)
        except OSError:
            return None


def collate(samples):
    good = [sample for sample in samples if sample is not None]
    if len(good) < len(samples) and not BROKEN:
        raise ValueError("a photo cannot be decoded")
    return default_collate((good + good)[: len(samples)])


for _ in DataLoader(
    NoneIfBad(augment=True), BATCH, shuffle=True, num_workers=2, collate_fn=collate
):
    step()
