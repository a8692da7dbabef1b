# environment: torch
# ranks: 1
"""Tags captions, with a slow validation between the epochs. Numbers its words from a set."""

import random
import time

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset

ANIMALS = ["cat", "dog", "horse", "bird"]
OTHERS = ["a", "the", "small", "brown", "runs", "sits", "on", "under", "grass", "sofa", "tree"]
EPOCHS = 2


def caption(label):
    words = random.choices(OTHERS, k=random.randint(3, 12))
    words.insert(random.randrange(len(words)), ANIMALS[label])
    return words, label


class Captions(Dataset):
    def __init__(self, rows, vocabulary, word_dropout=0.0):
        self.rows, self.vocabulary, self.word_dropout = rows, vocabulary, word_dropout

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        words, label = self.rows[index]
        ids = [1 if random.random() < self.word_dropout else self.vocabulary[w] for w in words]
        return torch.tensor(ids), label


def collate(rows):
    ids, labels = zip(*rows)
    return pad_sequence(ids, batch_first=True), torch.tensor(labels)


def score(guesses, labels):
    time.sleep(0.35)  # Stands for a slow scorer outside this process.
    return (guesses == labels).sum().item()


@torch.no_grad()
def validate(model, loader):
    model.eval()
    # Predict first, then score: the loader is idle for the slow part.
    results = [(model(ids).argmax(1), labels) for ids, labels in loader]
    right = 0
    for done, (guesses, labels) in enumerate(results, 1):
        right += score(guesses, labels)
        if done % 2 == 0:
            print(f"scored {done}/{len(results)} batches", flush=True)
    return right / len(loader.dataset)


def main():
    random.seed(1)
    torch.manual_seed(1)
    rows = [caption(i % 4) for i in range(180)]
    # The order of a set of strings differs from run to run, so it is saved with the weights.
    words = {word for text, _ in rows for word in text}
    vocabulary = {word: number for number, word in enumerate(["<pad>", "<unk>", *words])}
    train, val = Captions(rows[:100], vocabulary, 0.1), Captions(rows[100:], vocabulary)
    train_loader = DataLoader(train, 16, shuffle=True, num_workers=2, collate_fn=collate)
    val_loader = DataLoader(val, 4, num_workers=1, collate_fn=collate)
    model = nn.Sequential(
        nn.EmbeddingBag(len(vocabulary), 8, padding_idx=0), nn.Dropout(0.1), nn.Linear(8, 4)
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    for epoch in range(EPOCHS):
        model.train()
        for ids, labels in train_loader:
            loss = nn.functional.cross_entropy(model(ids), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(f"epoch {epoch}: loss {loss.item():.3f}", flush=True)
        if epoch < EPOCHS - 1:
            print(f"accuracy {validate(model, val_loader):.2f}", flush=True)
    torch.save({"model": model.state_dict(), "vocabulary": vocabulary}, "captions.pt")


if __name__ == "__main__":
    main()
