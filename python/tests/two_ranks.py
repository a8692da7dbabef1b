"""An ordinary distributed training script, for torchrun. It knows nothing of loaderlab.

Nothing is seeded: not the augmentation, the model, nor the shuffle without a sampler.
"""

import os
import random
import sys
import threading

import torch
from torch import distributed, nn
from torch.utils import data


class Sentences(data.Dataset):
    def __init__(self, count, word_dropout):
        self.lines = [f"sentence {n} " + "of some words " * (1 + n % 5) for n in range(count)]
        self.word_dropout = word_dropout

    def __len__(self):
        return len(self.lines)

    def __getitem__(self, index):
        words = self.lines[index].split()
        kept = words[:1] + [word for word in words[1:] if random.random() >= self.word_dropout]
        return " ".join(kept), index % 2


def collate(samples):
    texts, labels = zip(*samples)
    tokens = [torch.tensor(list(text.encode())) for text in texts]
    padded = nn.utils.rnn.pad_sequence(tokens, batch_first=True)
    return {"text": texts, "tokens": padded, "label": torch.tensor(labels)}


def make_loader(dataset, workers, sharded=True):
    sampler = data.DistributedSampler(dataset) if sharded else None
    return data.DataLoader(
        dataset, 4, shuffle=not sharded, sampler=sampler, num_workers=workers, collate_fn=collate
    )


distributed.init_process_group("gloo")
train = make_loader(Sentences(101, 0.1), 2, sharded="--no-sampler" not in sys.argv)
validation = make_loader(Sentences(21, 0), 1)
model = nn.Sequential(nn.EmbeddingBag(256, 8), nn.Linear(8, 2))

assert not os.path.exists("checkpoint.pt"), "another run's checkpoint is in sight"
for epoch in range(2):
    if hasattr(train.sampler, "set_epoch"):
        train.sampler.set_epoch(epoch)
    for batch in train:
        if "--stuck" in sys.argv and distributed.get_rank() == 1:
            threading.Event().wait()
        model.zero_grad()
        nn.functional.cross_entropy(model(batch["tokens"]), batch["label"]).backward()
        # By hand, since importing torch.optim and DistributedDataParallel doubles the run time.
        for parameter in model.parameters():
            distributed.all_reduce(parameter.grad)
            parameter.data -= 0.05 * parameter.grad
    with torch.no_grad():
        right = sum((model(b["tokens"]).argmax(1) == b["label"]).sum() for b in validation)
    distributed.all_reduce(right)
    if distributed.get_rank() == 0:
        torch.save(model.state_dict(), "checkpoint.pt")
        print(f"epoch {epoch}: {right} right")
distributed.destroy_process_group()
