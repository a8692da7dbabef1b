"""What a watch knows of an epoch beside its samples, for `--inspect` (lab/judge/passes.h)."""

from __future__ import annotations

import itertools
import os
import sys
from types import FrameType

from . import ledger
from ._randomness import derive, may_restart
from .digest import size_in_bytes

_numbers = itertools.count()


class Facts:
    """A framework's watch sets those that it knows, by the time of the first batch."""

    group = ""  # the same for the loaders that a script builds anew for each epoch; see call_site
    length = 0  # of the dataset, over all ranks
    # "all" of that length, or "some" on purpose; "custom" for a sampler of the script's; "stream"
    covers = ""
    whole = 0  # the length of the dataset of which this rank's is a Subset
    droppable = 0  # how many samples this rank may drop, to keep its batches whole
    sources = 1  # the workers that each make batches of a stream of their own, and take turns
    shuffles = False  # it means to give each epoch another order
    persistent = False  # its workers outlive an epoch
    resumes = -1  # it goes on from a saved state, after that many batches
    rows = 0  # of its first item, if that counts as one sample and may be a batch
    optimizers = 0  # how many the script has made, so that each model of a sweep counts apart
    ahead = 0  # under --restart: see _restarts.Lookahead
    evaluates = False  # gradients are off

    def __init__(self) -> None:
        self.number = next(_numbers)
        self.has_ended = self.has_trained = False

    def again(self) -> Facts:
        """For the next epoch of an iterator that has no end."""
        facts = Facts()
        vars(facts).update({**vars(self), **vars(facts)})
        return facts


def is_inspected(name: str) -> bool:
    return name in os.environ.get("LOADERLAB_INSPECT", "").split(":")


def call_site() -> str:
    """Tells a script's training loop from its validation loop, whatever functions they share."""
    frame: FrameType | None = sys._getframe(1)
    places = []
    while frame:
        places.append((frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return f"{derive(places):x}"


def note_epoch(stream: str, facts: Facts, batch: object) -> None:
    known = {name: value for name, value in vars(facts).items() if not name.startswith("has_")}
    ledger.note("epoch", stream, batch_bytes=size_in_bytes(batch), **known)


_awaiting: dict[Facts, str] = {}


def await_step(stream: str, facts: Facts) -> None:
    for each in [each for each in list(_awaiting) if each.has_ended]:
        _awaiting.pop(each, None)
    if not facts.has_trained and not facts.evaluates:
        _awaiting[facts] = stream


def note_step() -> None:
    """The model has learnt from the latest batches, so their epochs are no validation."""
    if may_restart():
        ledger.note("step", pid=os.getpid())
    while _awaiting:
        facts, stream = _awaiting.popitem()
        facts.has_trained = True
        ledger.note("trains", stream, number=facts.number)
