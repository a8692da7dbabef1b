"""The files that a fork server's start-up has changed, so that each trial finds them the same."""

from __future__ import annotations

import os
import stat
import sys

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from typing import Any

_LIMIT = 16 << 20
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# Audit events, and which of their arguments are paths that change.
_CHANGES = {
    "open": (0,),
    "os.chmod": (0,),
    "os.link": (1,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.rmdir": (0,),
    "os.symlink": (1,),
    "os.truncate": (0,),
    "os.utime": (0,),
    "sqlite3.connect": (0,),
}


class WrittenFiles:
    def __init__(self) -> None:
        self._is_new: dict[str, bool] = {}  # by path
        self._states: dict[str, tuple[int, bytes]] = {}  # a mode, which is 0 for none, and contents
        self._times: dict[str, tuple[int, int]] = {}
        self._size = 0
        self._is_noting = True
        sys.addaudithook(self._notice)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_noting or (event == "open" and not arguments[2] & _WRITES):
            return
        for given in (arguments[place] for place in _CHANGES.get(event, ())):
            path = "/dev/fd" if isinstance(given, int) else os.path.abspath(os.fsdecode(given))
            if "__pycache__" not in path and not path.startswith(("/dev/", "/proc/", "/sys/")):
                self._is_new.setdefault(path, not os.path.lexists(path))

    def take(self) -> None:
        """Raises OSError if they cannot be read, or are too large."""
        self._is_noting = False
        for path, is_new in self._is_new.items():
            self._take(path, is_new)

    def _take(self, path: str, is_new: bool) -> None:
        mode, contents = os.lstat(path).st_mode if os.path.lexists(path) else 0, b""
        if path in self._states or (stat.S_ISDIR(mode) and not is_new):
            return
        if stat.S_ISLNK(mode):
            contents = os.fsencode(os.readlink(path))
        elif stat.S_ISREG(mode):
            status = os.stat(path)
            if is_new and status.st_nlink > 1:
                raise OSError(f"it makes the hard link {path}")
            self._times[path] = (status.st_atime_ns, status.st_mtime_ns)
            with open(path, "rb") as file:
                contents = file.read(_LIMIT + 1)
        elif mode and not stat.S_ISDIR(mode):
            raise OSError(f"it writes to {path}, which is no plain file")
        self._size += len(contents)
        if self._size > _LIMIT:
            raise OSError(f"it writes over {_LIMIT >> 20} MiB of files")
        self._states[path] = (mode, contents)
        # Other programs, and code in C, may have filled it.
        for name in os.listdir(path) if stat.S_ISDIR(mode) else ():
            self._take(os.path.join(path, name), is_new=True)

    def restore(self) -> None:
        for path in sorted(self._states, reverse=True):
            if os.path.lexists(path) and not self._states[path][0]:
                (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.remove)(path)
        for path, (mode, contents) in sorted(self._states.items()):
            if stat.S_ISDIR(mode):
                os.makedirs(path, stat.S_IMODE(mode), exist_ok=True)
            elif stat.S_ISLNK(mode) and not os.path.lexists(path):
                os.symlink(contents, os.fsencode(path))
            elif stat.S_ISREG(mode):
                with open(path, "wb") as file:
                    file.write(contents)
                os.chmod(path, stat.S_IMODE(mode))
                os.utime(path, ns=self._times[path])
