"""What a watch adds under --restart, so that the judge can tell which batches a checkpoint holds."""

from __future__ import annotations

import inspect
import os
import sys
import threading
from types import FrameType

from . import _randomness
from ._generators import global_generators

# As in lab/judge/restart/legs.h.
_BEHIND_WRAPPER = -1
_BEHIND_THREAD = -2
# Their iterators hand each batch straight on.
_PASSING = (__package__, "torch", "torchdata", "tqdm", "rich")


def batches_ahead() -> int:
    """How many batches are held between the loader that is delivering and the script's loop."""
    if threading.current_thread() is not threading.main_thread():
        return _BEHIND_THREAD
    ahead = 0
    frame: FrameType | None = sys._getframe(1)
    while frame:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        is_iterator = code.co_flags & inspect.CO_GENERATOR or code.co_name in ("__next__", "next")
        if is_iterator and code.co_name == "__iter__" and _is_accelerate_shard(frame):
            ahead += 1  # to tell which batch is the last
        elif is_iterator and module.partition(".")[0] not in _PASSING:
            return _BEHIND_WRAPPER
        frame = frame.f_back
    return ahead


def _is_accelerate_shard(frame: FrameType) -> bool:
    kind = getattr(sys.modules.get("accelerate.data_loader"), "DataLoaderShard", None)
    return kind is not None and frame.f_code is inspect.unwrap(kind.__iter__).__code__


def reseed_epoch() -> None:
    """In the control that shows which fields are random, also those that the script has seeded."""
    if _randomness.may_restart() and os.environ.get("LOADERLAB_RESEED"):
        for generator in global_generators():
            generator.seed(_randomness.take_seed("epoch"))
