"""By default an SPDL pipeline drops the items for which a stage fails."""

import sys

from spdl.pipeline import PipelineBuilder


def load(number: int) -> int:
    if number >= 10:
        raise OSError("the storage has gone")
    return number


def main() -> None:
    pipeline = PipelineBuilder().add_source(range(20)).pipe(load).add_sink(2).build(num_threads=1)
    with pipeline.auto_stop():
        delivered = len(list(pipeline))
    if delivered < 20:
        sys.exit(f"DEFECT: the epoch ended normally after {delivered} of 20 items")


if __name__ == "__main__":
    main()
