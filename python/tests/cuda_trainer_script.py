"""The Trainer of transformers, which runs on Accelerate, for test_simulated_cuda.py."""

import torch
import transformers


class Model(torch.nn.Linear):
    def forward(self, inputs):
        print("a step on", inputs.device)
        return {"loss": super().forward(inputs).square().mean()}


settings = transformers.TrainingArguments(
    "out", num_train_epochs=1, per_device_train_batch_size=4, dataloader_num_workers=1, fp16=True
)
samples = [{"inputs": torch.rand(1)} for _ in range(16)]
transformers.Trainer(Model(1, 1), settings, train_dataset=samples).train()
