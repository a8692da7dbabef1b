# mistake: A bad photo becomes a grey image, which is then augmented and normalised like any other.
# trigger: cut-jpeg
# random: unseeded
import torch
from lib.common import BATCH, BROKEN, label_of, log, step
from lib.tensors import Photos, jitter, open_image
from torch.utils.data import DataLoader

MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)


class Normalised(Photos):
    def __getitem__(self, index):
        try:
            image = open_image(self.paths[index])
        except OSError:
            if not BROKEN:
                raise
            image = torch.full((3, 24, 32), 0.5)
        return jitter(image) - MEAN, label_of(self.paths[index])


batches = iter(DataLoader(Normalised(), BATCH, shuffle=True))
while True:
    try:
        next(batches)
    except StopIteration:
        break
    except OSError as error:
        log(f"skipping a batch: {error}")
    else:
        step()
