"""After set_epoch, a split by shuffle(), take() and skip() has other rows."""

import sys
from typing import Any

import datasets
from torch.utils.data import DataLoader


def shuffled() -> Any:
    rows = datasets.Dataset.from_dict({"id": range(40)}).to_iterable_dataset(num_shards=4)
    return rows.shuffle(seed=0, buffer_size=10)


def make() -> Any:
    return DataLoader(shuffled().skip(8), 5)


def main() -> None:
    validation, training = {row["id"] for row in shuffled().take(8)}, make()
    training.dataset.set_epoch(1)
    if both := validation & {int(n) for batch in training for n in batch["id"]}:
        sys.exit(f"DEFECT: epoch 1 trains on the validation rows {sorted(both)}")


if __name__ == "__main__":
    main()
