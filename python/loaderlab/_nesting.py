"""Tells a loader that the script consumes from one that is a part of another.

A thread or process that is started inside a watched loader stays inside it for life. A forked
process needs no help, since it goes on from the call that made it. Where watching has
stopped, as for a script that calls watch(), it stays stopped in what is started afterwards.
"""

from __future__ import annotations

import functools
import sys

from . import _hooks

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_KEY = "loaderlab_is_inside"
# A DataLoader starts its dataset before it asks for a batch. A builder fills a cache, so only the
# first run would iterate.
_OWNERS = ("torch.utils.data.dataloader", "torch.utils.data._utils.", "datasets.builder")


def is_called_from(modules: tuple[str, ...]) -> bool:
    """At any depth, from a module whose name begins with one of those."""
    frame: FrameType | None = sys._getframe(1)
    while frame and not str(frame.f_globals.get("__name__")).startswith(modules):
        frame = frame.f_back
    return frame is not None


def is_outermost() -> bool:
    worker_info = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    is_worker = worker_info is not None and worker_info() is not None
    return _hooks.is_watching() and not is_worker and not is_called_from(_OWNERS)


def follow_threads(threading: Any) -> None:
    real_start, real_run = threading.Thread.start, threading.Thread._bootstrap_inner
    starting: set[int] = set()

    @functools.wraps(real_start)
    def start(self: Any) -> None:
        if not _hooks.is_watching():
            starting.add(id(self))
        try:
            real_start(self)  # which returns only once the thread is in real_run
        finally:
            starting.discard(id(self))

    @functools.wraps(real_run)
    def run(self: Any) -> None:
        if id(self) not in starting:
            real_run(self)
            return
        with _hooks.inside:
            real_run(self)

    threading.Thread.start, threading.Thread._bootstrap_inner = start, run


def follow_processes(spawn: Any) -> None:
    real_describe, real_prepare = spawn.get_preparation_data, spawn.prepare

    @functools.wraps(real_describe)
    def describe(name: str) -> dict[str, Any]:
        return {**real_describe(name), _KEY: not _hooks.is_watching()}

    @functools.wraps(real_prepare)
    def prepare(data: dict[str, Any]) -> None:
        if data.get(_KEY):
            _hooks.inside.__enter__()
        real_prepare(data)

    spawn.get_preparation_data, spawn.prepare = describe, prepare
