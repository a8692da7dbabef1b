"""A stream of datasets that is saved right after it was loaded starts over."""

import itertools
import sys
from typing import Any

import datasets


def make() -> Any:
    return datasets.Dataset.from_dict({"id": range(40)}).to_iterable_dataset(num_shards=4)


def main() -> None:
    first, second, third = make(), make(), make()
    list(itertools.islice(first, 10))
    second.load_state_dict(first.state_dict())
    third.load_state_dict(second.state_dict())
    if (rest := len(list(third))) != 30:
        sys.exit(f"DEFECT: {rest} rows follow the first 10 of 40")


if __name__ == "__main__":
    main()
