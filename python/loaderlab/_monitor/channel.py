"""The hook's end of the channel to the monitor. aid/monitor/channel.h describes it."""

from __future__ import annotations

import faulthandler
import mmap
import os
import sys
from time import monotonic_ns

from .._hooks import _came_from_handler

STACKS_SIGNAL = 23  # SIGURG, which is ignored where nobody handles it
SLOT_BYTES = 1024
TEXT_AT, TEXT_BYTES = 768, 255
EVENT_BYTES = 4096
KIND_LOADER, KIND_FETCHER = 1, 2
PID, KIND, PARENT, NUMBER, SINCE, BATCHES, LAST_AT, FIRST_OWN = range(8)

_OURS = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_LIBRARIES = (_OURS, os.path.dirname(os.__file__), "<")

is_on = False
_board = memoryview(b"")
_events, _events_inode, _tickets = -1, -1, ("", "")
_slots: list[Slot] = []


def _open(path: str, name: str) -> int:
    """For reading too, so that a pipe never breaks. The name shows that the PID is still the
    monitor's."""
    if name not in os.readlink(path):
        raise FileNotFoundError(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


class _Stacks:
    """faulthandler holds this until the job's files are closed, and so the board too. The board
    closes its descriptor as it goes, and the job may have given that number to its own file."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.board = descriptor, _board

    def fileno(self) -> int:
        return self.descriptor

    def flush(self) -> None:
        pass


def connect(address: str) -> bool:
    """False if the monitor has gone, or is another user's."""
    global is_on, _board, _events, _events_inode, _tickets
    pid, *words = address.split()
    board, events, tickets, stacks = (
        (f"/proc/{pid}/fd/{number}", name) for number, name in zip(words[::2], words[1::2])
    )
    fillers: list[int] = []
    try:
        # Or ours would take the number of a standard stream that the job was started without.
        while not fillers or fillers[-1] <= 2:
            fillers.append(os.open("/", os.O_PATH))
        _events = _open(*events)
        _events_inode, _tickets = os.fstat(_events).st_ino, tickets
        descriptor = _open(*board)
        _board = memoryview(mmap.mmap(descriptor, 0))
        os.close(descriptor)
        faulthandler.register(STACKS_SIGNAL, _Stacks(_open(*stacks)))
    except OSError:
        return False
    finally:
        for filler in fillers:
            os.close(filler)
    os.register_at_fork(after_in_child=_leave_slots)
    is_on = True
    return True


def tell(kind: str, *fields: object) -> None:
    """Drops the event if the pipe is full. Only the last field may hold a tab."""
    words = [
        str(field).replace("\t", " ") for field in (kind, os.getpid(), monotonic_ns(), *fields)
    ]
    event = "\t".join(words).replace("\0", " ").encode(errors="replace")
    try:
        # The job may have closed our descriptor, and given its number to a file of its own.
        if os.fstat(_events).st_ino == _events_inode:
            os.write(_events, event[: EVENT_BYTES - 1] + b"\0")
    except OSError as error:
        pass_on_signal(error)


def pass_on_signal(error: Exception) -> None:
    """What a signal handler of the job raises in our code is the job's to catch."""
    if _came_from_handler(error.__traceback__):
        raise error


def give_up(error: Exception) -> None:
    global is_on
    pass_on_signal(error)
    if is_on:
        is_on = False
        for slot in _slots:  # or it would seem to wait for ever
            slot.words[SINCE] = 0
        tell("broken", f"{type(error).__name__}: {error}")


def read_small(path: str) -> bytes:
    """Empty if it cannot be read, as when the job has used up its descriptors."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 256)
        finally:
            os.close(descriptor)
    except OSError as error:
        pass_on_signal(error)
        return b""


def place() -> str:
    """The innermost line of the job's own code, outside installed packages."""
    frame = sys._getframe()
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_LIBRARIES) or "-packages/" in frame.f_code.co_filename
    ):
        frame = frame.f_back
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"


def _take_slot() -> memoryview | None:
    try:
        descriptor = _open(*_tickets)
        try:
            start = int.from_bytes(os.read(descriptor, 2), sys.byteorder) * SLOT_BYTES
        finally:
            os.close(descriptor)
    except OSError as error:
        pass_on_signal(error)
        return None
    return _board[start : start + SLOT_BYTES]


class Slot:
    """Counters that only this process writes. Without a free slot, nobody reads them."""

    def __init__(self, kind: int, number: int, text: str = "") -> None:
        self.use(_take_slot())
        self.words[KIND], self.words[PARENT], self.words[NUMBER] = kind, os.getppid(), number
        self.set_text(text)
        self.words[PID] = os.getpid()
        _slots.append(self)
        tell("slot")

    def use(self, memory: memoryview | None) -> None:
        self.bytes = memory or memoryview(bytearray(SLOT_BYTES))
        self.words = self.bytes.cast("q")

    def set_text(self, text: str) -> None:
        encoded = text.encode(errors="replace")[:TEXT_BYTES] + b"\0"
        self.bytes[TEXT_AT : TEXT_AT + len(encoded)] = encoded


def _leave_slots() -> None:
    while _slots:
        _slots.pop().use(None)
