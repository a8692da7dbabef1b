"""Lightning, left to choose its accelerator, for test_simulated_cuda.py."""

import lightning
import torch


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def training_step(self, batch):
        print("a step on", batch.device)
        return self.layer(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters())


loader = torch.utils.data.DataLoader(torch.rand(16, 1), 4, num_workers=1, pin_memory=True)
trainer = lightning.Trainer(max_epochs=1, precision="16-mixed", enable_progress_bar=False)
trainer.fit(Model(), loader)
