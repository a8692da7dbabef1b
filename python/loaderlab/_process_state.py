"""What a process holds that a fork would lose, or would share with every other fork."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import os

_TIMERS = (_signal.ITIMER_REAL, _signal.ITIMER_VIRTUAL, _signal.ITIMER_PROF)
# jemalloc does without this one after a fork.
_NEEDLESS_THREADS = ("jemalloc_bg_thd",)
# LLVM's OpenMP runtime makes one for itself again.
_NEEDLESS_SHM = "__KMP_REGISTERED_LIB_"


def threads() -> set[str]:
    try:
        return set(os.listdir("/proc/self/task"))
    except OSError:  # the script has used up its descriptors, which is for it to find
        return set()


def _descriptors() -> dict[int, str]:
    links = {int(name): f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")}
    return {fd: os.readlink(link) for fd, link in links.items() if os.path.lexists(link)}


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


class ProcessState:
    """Is made before the script begins."""

    def __init__(self) -> None:
        self._descriptors = _descriptors()

    def obstacle(self, tolerated_threads: set[str]) -> str | None:
        try:
            return self._running(tolerated_threads) or self._shared()
        except OSError as error:
            return f"its start-up cannot be examined: {error}"

    def _running(self, tolerated_threads: set[str]) -> str | None:
        pid = str(os.getpid())
        if _thread._count():
            return "its start-up leaves a Python thread running"
        for thread in threads() - tolerated_threads - {pid}:
            name = _read(f"/proc/self/task/{thread}/comm").strip()
            if name not in _NEEDLESS_THREADS:
                return f"its start-up leaves the thread {name} running"
        if set(filter(str.isdigit, os.listdir("/proc"))) != {"1", pid}:
            return "its start-up leaves a process running"
        if any(_signal.getitimer(timer)[0] for timer in _TIMERS) or _has_posix_timers():
            return "its start-up leaves a timer running"
        return None

    def _shared(self) -> str | None:
        now = _descriptors()
        for fd in sorted({*now, *self._descriptors}):
            if now.get(fd) != self._descriptors.get(fd):
                return f"its start-up leaves {now.get(fd, 'nothing')} open as descriptor {fd}"
        for line in _read("/proc/self/maps").splitlines():
            fields = line.split(None, 5)
            if fields[1][1::2] == "ws":
                return f"its start-up leaves {fields[-1]} mapped, to write and to share"
        return None


def left_in_shm() -> str | None:
    """Not for a scout: the agent would take this for the script's own use of /dev/shm."""
    for name in os.listdir("/dev/shm"):
        if not name.startswith(_NEEDLESS_SHM):
            return f"its start-up leaves {name} in /dev/shm"
    return None


def _has_posix_timers() -> bool:
    return os.path.exists("/proc/self/timers") and bool(_read("/proc/self/timers"))
