"""What the PyTorch loaders share."""

import numpy as np
import torch
from lib.common import PHOTOS, label_of
from PIL import Image
from torch.utils.data import Dataset

torch.set_num_threads(1)


def open_image(path):
    with open(path, "rb") as file:
        pixels = np.array(Image.open(file).convert("RGB").resize((32, 24)))
    return torch.from_numpy(pixels).permute(2, 0, 1).float() / 255


def jitter(image):
    """Flips the image and dims it, at random."""
    if torch.rand(()) < 0.5:
        image = image.flip(2)
    return image * (0.8 + 0.2 * torch.rand(()))


class Photos(Dataset):
    def __init__(self, paths=PHOTOS, augment=False):
        self.paths = paths
        self.augment = augment

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        image = open_image(self.paths[index])
        return jitter(image) if self.augment else image, label_of(self.paths[index])
