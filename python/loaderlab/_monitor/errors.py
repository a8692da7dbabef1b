"""Tells the monitor of exceptions, with what the process had used up at that moment."""

from __future__ import annotations

import atexit
import os
import sys
from time import monotonic_ns

from . import channel, processes

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the job runs this
if TYPE_CHECKING:
    from typing import Any

_MOST_FRAMES, _MOST_CHAINED, _MOST_MESSAGE, _MOST_TEXT = 5, 3, 1500, 3200
_BURST, _PAUSE = 20, 10**9  # a job may catch an error for each sample

_told = _told_at = 0


def hide_frame(error: BaseException) -> None:
    """Keeps the calling wrapper out of the traceback that the job prints, from Python 3.11 on."""
    if error.__traceback__:
        error.__traceback__ = error.__traceback__.tb_next


def _cut(text: str, length: int) -> str:
    """Keeps both ends. It cuts between words, since half of a secret may not look like one."""
    if len(text) <= length:
        return text
    head, tail = text[: length // 4], text[-length * 3 // 4 :]
    head = head.rpartition("\n" if "\n" in head else " ")[0]
    return head + "\n  ...\n" + tail.partition("\n" if "\n" in tail.strip() else " ")[2]


def _describe_one(error: BaseException) -> str:
    """Without the source's lines: to read them takes descriptors and memory."""
    frames, trace = [], error.__traceback__
    while trace:
        code = trace.tb_frame.f_code
        if trace.tb_frame.f_globals.get("__package__") != __package__:
            frames.append(
                f'  File "{code.co_filename}", line {trace.tb_lineno}, in {code.co_name}\n'
            )
        trace = trace.tb_next
    try:
        message = _cut(str(error).strip(), _MOST_MESSAGE)
    except Exception as unprintable:
        channel.pass_on_signal(unprintable)
        message = ""
    return f"{''.join(frames[-_MOST_FRAMES:])}{type(error).__name__}: {message}"


def _describe(error: BaseException) -> str:
    chain = [error]
    while len(chain) < _MOST_CHAINED and (earlier := chain[-1].__cause__ or chain[-1].__context__):
        chain.append(earlier)
    return _cut("\n".join(map(_describe_one, reversed(chain))), _MOST_TEXT)


def _count_descriptors() -> int:
    """-1 if there is none left to count them with."""
    try:
        return len(os.listdir("/proc/self/fd"))
    except OSError:
        return -1


def _count_mappings() -> int:
    try:
        with open("/proc/self/maps", "rb", buffering=0) as maps:
            return sum(piece.count(b"\n") for piece in iter(lambda: maps.read(4096), b""))
    except (OSError, MemoryError):
        return 0


def _shm_used() -> int:
    try:
        shm = os.statvfs("/dev/shm")
    except OSError:
        return 0
    return (shm.f_blocks - shm.f_bfree) * shm.f_frsize


def tell(where: str, error: BaseException, sample: str = "") -> None:
    global _told, _told_at
    try:
        now = monotonic_ns()
        _told = _told + 1 if now - _told_at < _PAUSE else 0
        if not channel.is_on or (_told > _BURST and where != "uncaught"):
            return
        _told_at = now
        text = _describe(error)
        mappings = _count_mappings() if "memory" in text.lower() else 0
        used = (_count_descriptors(), mappings, _shm_used())
        channel.tell("error", where, *used, sample, processes.moved_file(), text)
    except Exception as own:
        channel.pass_on_signal(own)


def _tell_uncaught() -> None:
    error = getattr(sys, "last_value", None)
    if isinstance(error, KeyboardInterrupt):
        channel.tell("interrupt")
    elif error is not None:
        tell("uncaught", error)


def watch_exit() -> None:
    """Python keeps the exception that ended it, whoever has replaced sys.excepthook."""
    atexit.register(_tell_uncaught)


def watch_threads(threading: Any) -> None:
    real = threading.excepthook

    def excepthook(arguments: Any) -> Any:
        if isinstance(arguments.exc_value, Exception):
            tell("thread", arguments.exc_value)
        return real(arguments)

    threading.excepthook = excepthook


def watch_multiprocessing(traceback: Any) -> None:
    """It only prints what ends one of its processes, and what a queue could not send."""
    import functools

    real = traceback.print_exc

    @functools.wraps(real)
    def print_exc(*args: Any, **kwargs: Any) -> Any:
        caller, error = sys._getframe(1).f_globals.get("__name__", ""), sys.exc_info()[1]
        where = {"multiprocessing.process": "process", "multiprocessing.queues": "queue"}.get(
            caller
        )
        if where and isinstance(error, Exception):
            tell(where, error)
        return real(*args, **kwargs)

    traceback.print_exc = print_exc
