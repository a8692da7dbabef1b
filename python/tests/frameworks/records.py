"""What the scripts of this folder read, and how they tell their parts of a ledger apart."""

import gc
import os
import sys

COUNT = 24


def read(index):
    """The number in that file of the folder that the command names."""
    with open(os.path.join(sys.argv[2], f"{index}.txt")) as file:
        return int(file.read())


def try_read(index):
    """The planted mistake: -1 for a file that cannot be read, which the script then drops."""
    try:
        return read(index)
    except OSError:
        return -1


def readable():
    return (number for number in map(try_read, range(COUNT)) if number >= 0)


def run(job, *cases):
    """The job, or else each case with a note of where its part of the ledger begins."""
    if sys.argv[1] == "job":
        return job()
    for case in cases:
        ledger = os.environ["LOADERLAB_LEDGER"]
        print("case", case.__name__, os.path.getsize(ledger) if os.path.exists(ledger) else 0)
        case()
        gc.collect()
