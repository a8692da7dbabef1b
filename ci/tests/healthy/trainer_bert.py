# environment: trainers
# ranks: 1
"""Trains a tiny BERT on reviews with transformers' Trainer, padding to a batch's longest."""

import random

import torch
from datasets import Dataset
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    Trainer,
    TrainingArguments,
    set_seed,
)

FILLER = ["the", "a", "film", "plot", "actor", "music", "was", "very", "rather", "and", "but"]
VERDICTS = [["dull", "poor", "slow"], ["great", "moving", "funny"]]
WORDS = ["[PAD]", "[CLS]", *FILLER, *VERDICTS[0], *VERDICTS[1]]
VOCABULARY = {word: number for number, word in enumerate(WORDS)}


def review(label):
    words = [*random.choices(FILLER, k=random.randint(4, 18)), random.choice(VERDICTS[label])]
    return {"text": " ".join(words), "label": label}


def tokenize(row):
    return {"input_ids": [VOCABULARY[word] for word in ["[CLS]", *row["text"].split()]]}


def collate(rows):
    ids = pad_sequence([torch.tensor(row["input_ids"]) for row in rows], batch_first=True)
    labels = torch.tensor([row["label"] for row in rows])
    return {"input_ids": ids, "attention_mask": (ids != 0).long(), "labels": labels}


def accuracy(result):
    return {"accuracy": float((result.predictions.argmax(-1) == result.label_ids).mean())}


def main():
    set_seed(42)
    data = Dataset.from_list([review(i % 2) for i in range(90)])
    data = data.map(tokenize, remove_columns="text").train_test_split(test_size=0.2, seed=42)
    config = BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=32,
    )
    arguments = TrainingArguments(
        output_dir="bert",
        num_train_epochs=2,
        per_device_train_batch_size=16,
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=1,
        dataloader_num_workers=2,
        use_cpu=True,
        report_to="none",
    )
    Trainer(
        model=BertForSequenceClassification(config),
        args=arguments,
        train_dataset=data["train"],
        eval_dataset=data["test"],
        data_collator=collate,
        compute_metrics=accuracy,
    ).train()


if __name__ == "__main__":
    main()
