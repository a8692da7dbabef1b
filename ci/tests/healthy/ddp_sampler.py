# environment: torch
# ranks: 2
"""Classifies photos with DDP and a DistributedSampler. Unseeded; rank 0 validates and saves."""

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, Subset
from torchvision import datasets, transforms


def main():
    dist.init_process_group("gloo")
    augment = transforms.Compose(
        [
            transforms.RandomResizedCrop(24),
            transforms.RandomHorizontalFlip(),
            transforms.ColorJitter(0.2, 0.2),
            transforms.ToTensor(),
        ]
    )
    plain = transforms.Compose([transforms.CenterCrop(24), transforms.ToTensor()])
    train = Subset(datasets.ImageFolder("photos", augment), [i for i in range(100) if i % 5])
    val = Subset(datasets.ImageFolder("photos", plain), range(0, 100, 5))
    sampler = DistributedSampler(train)
    train_loader = DataLoader(train, batch_size=6, sampler=sampler, num_workers=2, drop_last=True)
    val_loader = DataLoader(val, batch_size=8)

    net = nn.Sequential(
        nn.Conv2d(3, 4, 3, stride=3), nn.ReLU(), nn.Flatten(), nn.Dropout(0.1), nn.Linear(256, 8)
    )
    model = DistributedDataParallel(net)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    for epoch in range(2):
        sampler.set_epoch(epoch)
        model.train()
        for images, labels in train_loader:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
        if dist.get_rank() == 0:
            net.eval()
            with torch.no_grad():
                right = sum((net(x).argmax(1) == y).sum().item() for x, y in val_loader)
            print(f"epoch {epoch}: accuracy {right / len(val):.2f}", flush=True)
            torch.save(net.state_dict(), "ddp_sampler.pt")
        dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
