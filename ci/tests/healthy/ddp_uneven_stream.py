# environment: torch
# ranks: 2
"""Streams shards of photos, split by rank and worker. The ranks are uneven, so DDP joins."""

import random
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from PIL import Image, ImageOps
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class PhotoStream(IterableDataset):
    def __init__(self, root, rank, world_size):
        paths = sorted(Path(root).glob("*/*.jpg"), key=lambda path: path.name)
        self.shards = [paths[i : i + 20] for i in range(0, len(paths), 20)]
        self.rank, self.world_size = rank, world_size
        self.epoch = 0

    def __iter__(self):
        shards = list(self.shards)
        # Every rank and worker must agree on the order of the shards before they are split.
        random.Random(self.epoch).shuffle(shards)
        shards = shards[self.rank :: self.world_size]
        worker = get_worker_info()
        if worker is not None:
            shards = shards[worker.id :: worker.num_workers]
        for shard in shards:
            for path in random.sample(shard, len(shard)):
                with Image.open(path) as file:
                    image = file.convert("RGB").resize((16, 12))
                if random.random() < 0.5:
                    image = ImageOps.mirror(image)
                pixels = np.asarray(image, dtype=np.float32) / 255 * random.uniform(0.8, 1.2)
                yield torch.from_numpy(pixels), int(path.parent.name[-3:])


def main():
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    stream = PhotoStream("photos", rank, dist.get_world_size())
    loader = DataLoader(stream, batch_size=8, num_workers=2)
    model = DistributedDataParallel(nn.Sequential(nn.Flatten(), nn.Linear(16 * 12 * 3, 8)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for epoch in range(2):
        stream.epoch = epoch
        seen = 0
        with model.join():
            for images, labels in loader:
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(images), labels).backward()
                optimizer.step()
                seen += len(labels)
        total = torch.tensor(seen)
        dist.all_reduce(total)
        print(f"epoch {epoch}: rank {rank} saw {seen} of {total.item()} photos", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
