# mistake: A sample that cannot be read is replaced by the one at the next index.
# trigger: read-error
# random: unseeded
from lib.common import BATCH, BROKEN, step
from lib.tensors import Photos
from torch.utils.data import DataLoader


class Forgiving(Photos):
    def __getitem__(self, index):
        try:
            return super().__getitem__(index)
        except OSError:
            return super().__getitem__((index + 1) % len(self) if BROKEN else index)


for _ in DataLoader(Forgiving(augment=True), BATCH, shuffle=True):
    step()
