# environment: lightning
# ranks: 1
"""Classifies waves with Lightning: a sanity check, validation and checkpoints. Unseeded."""

import random

import lightning as L
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch import nn
from torch.utils.data import DataLoader, Dataset, TensorDataset, random_split


class Augmented(Dataset):
    def __init__(self, data):
        self.data = data

    def __len__(self):
        return len(self.data)

    def __getitem__(self, index):
        wave, label = self.data[index]
        return wave.roll(random.randint(-3, 3)) + 0.05 * torch.randn_like(wave), label


class Waves(L.LightningDataModule):
    def setup(self, stage):
        labels = torch.randint(4, (120,))
        waves = torch.sin(torch.linspace(0, 6.28, 32) * (labels[:, None] + 1) + torch.rand(120, 1))
        self.train, self.val = random_split(TensorDataset(waves, labels), [90, 30])

    def train_dataloader(self):
        return DataLoader(
            Augmented(self.train),
            batch_size=16,
            shuffle=True,
            num_workers=2,
            persistent_workers=True,
        )

    def val_dataloader(self):
        return DataLoader(self.val, batch_size=8, num_workers=1)


class Classifier(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(32, 16), nn.ReLU(), nn.Dropout(0.2), nn.Linear(16, 4))

    def training_step(self, batch, batch_idx):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch, batch_idx):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        self.log("val_loss", loss, prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.01)


if __name__ == "__main__":
    trainer = L.Trainer(
        accelerator="cpu",
        max_epochs=2,
        num_sanity_val_steps=2,
        log_every_n_steps=2,
        logger=CSVLogger("logs"),
        callbacks=[ModelCheckpoint(monitor="val_loss", save_last=True)],
    )
    trainer.fit(Classifier(), datamodule=Waves())
