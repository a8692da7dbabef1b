"""Accelerate's stateful loader resumes in another shuffle, though the script is seeded."""

import collections
import itertools
import sys
from typing import Any

import torch
from accelerate import Accelerator, DataLoaderConfiguration


def make() -> Any:
    torch.manual_seed(0)
    settings = DataLoaderConfiguration(use_stateful_dataloader=True)
    loader = torch.utils.data.DataLoader(range(24), 2, shuffle=True)
    return Accelerator(cpu=True, dataloader_config=settings).prepare(loader)


def ids(items: Any) -> list[int]:
    return [int(n) for batch in items for n in batch]


def main() -> None:
    first = make()
    got = ids(itertools.islice(first, 3))
    second = make()
    second.load_state_dict(first.state_dict())
    got += ids(second)
    came, due = collections.Counter(got), collections.Counter(ids(make()))
    if came != due:
        sys.exit(f"DEFECT: lost {sorted(due - came)}, repeated {sorted(came - due)}")


if __name__ == "__main__":
    main()
