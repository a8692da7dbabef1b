"""What a watch adds under --restart, so that the judge can tell what a checkpoint holds."""

from __future__ import annotations

import inspect
import os
import sys
import threading
from types import FrameType

from . import _randomness, ledger
from ._facts import Facts
from ._generators import global_generators

# As in lab/judge/restart/legs.h.
_BEHIND_WRAPPER = -1
_BEHIND_THREAD = -2
_MOST_TAKEN = 10
# Their iterators hand each batch straight on.
_PASSING = (__package__, "torch", "torchdata", "tqdm", "rich")


def _find_wrapper() -> FrameType | None:
    """The outermost iterator between the loader that is delivering and the script's loop."""
    found = None
    frame: FrameType | None = sys._getframe(1)
    while frame:
        code, package = frame.f_code, str(frame.f_globals.get("__name__")).partition(".")[0]
        is_iterator = code.co_flags & inspect.CO_GENERATOR or code.co_name in ("__next__", "next")
        found = frame if is_iterator and package not in _PASSING else found
        frame = frame.f_back
    return found


class Lookahead:
    """Finds how many batches a wrapper holds, by how many it takes before it first hands one on.

    If it then takes one for the next, it fetches ahead. If more, it groups them.
    """

    def __init__(self, stream: str, facts: Facts) -> None:
        self._stream, self._facts = stream, facts
        self._wrapper: FrameType | None = None
        self._taken = 0
        self._first = 0  # how many it had taken by its first
        self._is_over = False

    def note_batch(self) -> None:
        if self._is_over:
            return
        self._taken += 1
        is_main = threading.current_thread() is threading.main_thread()
        self._wrapper = _find_wrapper() if is_main else None
        if self._taken == 1:
            self._facts.ahead = (
                _BEHIND_WRAPPER if self._wrapper else 0 if is_main else _BEHIND_THREAD
            )
        is_free = sys.getprofile() in (None, self._notice)
        if self._wrapper and is_free and self._taken <= _MOST_TAKEN:
            sys.setprofile(self._notice)  # only until it hands one on, so no step is slowed
        else:
            self._is_over = True
            self._stop()

    def _stop(self) -> None:
        self._wrapper = None
        if sys.getprofile() == self._notice:
            sys.setprofile(None)

    def _notice(self, frame: FrameType, event: str, _: object) -> None:
        if event != "return" or frame is not self._wrapper:
            return
        self._stop()
        if not self._first:
            self._first = self._taken
        elif self._taken == self._first + 1:
            ledger.note("ahead", self._stream, number=self._facts.number, batches=self._first - 1)
        self._is_over = self._taken > self._first


def reseed_epoch() -> None:
    """In the control that shows which fields are random, also those that the script has seeded."""
    if _randomness.may_restart() and os.environ.get("LOADERLAB_RESEED"):
        for generator in global_generators():
            generator.seed(_randomness.take_seed("epoch"))
