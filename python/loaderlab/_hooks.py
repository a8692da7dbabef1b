"""What all hooks in an unedited script share: when to watch, and what follows if one fails."""

from __future__ import annotations

import _thread
import os
import sys

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType
    from typing import Any, Protocol

    class Loop(Protocol):
        """What a framework's watch does at each turn of one iterator."""

        def wait(self) -> bool: ...  # False if the loop is to end here
        def deliver(self, iterator: Any, batch: object) -> None: ...
        def complete(self) -> None: ...
        def fail(self, iterator: Any, error: Exception) -> None: ...
        def interrupt(self) -> None: ...


_has_stopped = False
_depths: dict[int, int] = {}  # by thread: how many watched loaders it is inside


def is_watching() -> bool:
    """False inside another watched loader too: what that iterates is a part of it."""
    return not _has_stopped and _thread.get_ident() not in _depths


class _Inside:
    """Around each call into a watched loader."""

    def __enter__(self) -> None:
        _depths[_thread.get_ident()] = _depths.get(_thread.get_ident(), 0) + 1

    def __exit__(self, *exception: object) -> None:
        depth = _depths.pop(_thread.get_ident(), 1) - 1
        if depth:
            _depths[_thread.get_ident()] = depth


def _code_of(handler: Any) -> Any:
    while hasattr(handler, "func"):  # functools.partial
        handler = handler.func
    return getattr(handler, "__code__", None) or getattr(type(handler).__call__, "__code__", None)


def _came_from_handler(trace: TracebackType | None) -> bool:
    """A signal handler raises wherever the script is, as PyTorch's does for a dead worker."""
    import signal
    import traceback

    handlers = [_code_of(signal.getsignal(number)) for number in signal.valid_signals()]
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(trace))


class _Guard:
    """Around our own work. If that fails the script goes on, and the trial is inconclusive."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> bool:
        global _has_stopped
        if not isinstance(error, Exception) or _came_from_handler(trace):
            return False
        _has_stopped = True
        _own_up(error)
        return True


def _own_up(error: Exception) -> None:
    import contextlib
    import traceback

    from . import ledger

    place = traceback.extract_tb(error.__traceback__)[-1]
    text = (
        f"loaderlab's own hook failed, which is no fault of the script: {type(error).__name__}: "
        f"{error!s:.300} ({os.path.basename(place.filename)}:{place.lineno})"
    )
    with contextlib.suppress(OSError):  # the ledger has then said so on stderr
        ledger.note("failure", text=text)


inside, guard = _Inside(), _Guard()


def _note_pinned(path: str) -> None:
    """Its own `begin` cannot say that we seeded its generators. No descriptor is kept open."""
    try:
        file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        try:
            os.write(file, b'note\t-\t{"kind": "pinned"}\n')
        finally:
            os.close(file)
    except OSError:
        pass  # the script's own open is about to meet the same error


def yield_to_own_ledger(is_pinned: bool) -> None:
    """A script that opens the ledger, by hand or by watch(), knows best what belongs in it."""
    path = os.environ.get("LOADERLAB_LEDGER")

    def notice(event: str, arguments: tuple[Any, ...]) -> None:
        global _has_stopped
        nonlocal is_pinned
        if event != "open" or not path or str(arguments[0]) != path:
            return
        if sys._getframe(1).f_globals.get("__package__") != __package__:
            _has_stopped = True
            if is_pinned:
                is_pinned = False
                _note_pinned(path)

    sys.addaudithook(notice)


def next_batch(loop: Loop, iterator: Any, real_next: Callable[[Any], Any]) -> Any:
    """The script gets what `real_next` gives or raises, whatever becomes of the watch."""
    goes_on = True
    if not _has_stopped:
        with guard:
            goes_on = loop.wait()
    if _has_stopped:
        return real_next(iterator)
    if not goes_on:
        raise StopIteration
    try:
        with inside:
            batch = real_next(iterator)
    except BaseException as error:
        with guard:
            if isinstance(error, StopIteration):
                loop.complete()
            elif isinstance(error, Exception):
                loop.fail(iterator, error)
            else:
                loop.interrupt()
        raise
    with guard:
        loop.deliver(iterator, batch)
    return batch
