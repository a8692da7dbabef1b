# mistake: An error silently ends the loop that it strikes, between a sanity check and validation.
# trigger: zeroed-header
# random: unseeded
from itertools import islice

from lib.common import BATCH, BROKEN, PHOTOS, step
from lib.tensors import Photos
from torch.utils.data import DataLoader


def run(loader, limit=None):
    try:
        for _ in islice(loader, limit):
            step()
    except OSError:
        if not BROKEN:
            raise


train = DataLoader(Photos(PHOTOS[:-32], augment=True), BATCH, shuffle=True)
validation = DataLoader(Photos(PHOTOS[-32:]), BATCH)
run(validation, limit=2)
run(train)
run(validation)
