"""Finds the places at which a script could be paused and forked: the ends of its large imports.

Start-up is over once the script turns to its data or its loader. A scout marks the places before
that, and a server, which runs the same code, counts them to find the one that was chosen.
"""

from __future__ import annotations

import _thread
import os
import sys

from . import _process_state

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_POINT_MARK = "/.loaderlab/fork-point/"  # these two as in faults/warm_link.h
_OBSTACLE_FILE = "obstacle"
# Fewer modules are imported anew in about the time of a fork.
_FIRST_MODULES, _FURTHER_MODULES = 100, 20
_SYSTEM = ("/dev/", "/etc/", "/proc/", "/sys/", "/usr/lib", "/usr/share/", "/.loaderlab/")
_CODE_AND_SETTINGS = (".py", ".pyc", ".yaml", ".yml", ".toml", ".cfg", ".ini")


def _machinery() -> Any:
    """Every import that is not yet in sys.modules goes through its _find_and_load."""
    return sys.modules["_frozen_importlib"]


def is_library(path: str) -> bool:
    return "-packages" in path or path.startswith(os.path.dirname(os.__file__))


def _is_search_for_module() -> bool:
    """`python -m` searches a package's folder outside any import."""
    frame = sys._getframe().f_back
    while frame and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return frame is not None and frame.f_code.co_filename.startswith("<frozen importlib")


class StartUp:
    """Calls `at_point` with the number of each place, and `at_end` when there can be no more."""

    def __init__(self, at_point: Callable[[int], None], at_end: Callable[[], None]) -> None:
        self._at_point, self._at_end = at_point, at_end
        self._machinery = _machinery()
        self._real_import = self._machinery._find_and_load
        self._owner = (os.getpid(), _thread.get_ident())
        self._next_size = len(sys.modules) + _FIRST_MODULES
        self._points = 0
        self._is_importing = self._is_over = False
        self._ledger = os.environ.get("LOADERLAB_LEDGER")
        self.imported_threads = _process_state.threads()

        def outermost(name: str, import_: Any) -> Any:
            if not self._enter_import(name):
                return self._real_import(name, import_)
            before = _process_state.threads()
            try:
                module = self._real_import(name, import_)
                self._pass_point(before)
                return module
            finally:
                self._leave_import()

        # Warnings and tracebacks pass over the frames of that file.
        outermost.__code__ = outermost.__code__.replace(co_filename="<frozen importlib._bootstrap>")
        self._machinery._find_and_load = self._outermost = outermost
        sys.addaudithook(self._notice)

    def stop(self) -> None:
        self._is_over = True
        self._machinery._find_and_load = self._real_import

    def _enter_import(self, name: str) -> bool:
        if name in sys.modules or self._owner != (os.getpid(), _thread.get_ident()):
            return False
        self._is_importing = True
        self._machinery._find_and_load = self._real_import
        return True

    def _leave_import(self) -> None:
        self._is_importing = False
        if not self._is_over:
            self._machinery._find_and_load = self._outermost

    def _pass_point(self, threads_before: set[str]) -> None:
        if self._is_over:
            return
        self.imported_threads |= _process_state.threads() - threads_before
        if len(sys.modules) >= self._next_size:
            self._next_size = len(sys.modules) + _FURTHER_MODULES
            self._points += 1
            self._at_point(self._points)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_over and self._ends_start_up(event, arguments):
            self.stop()
            if os.getpid() == self._owner[0]:
                self._at_end()

    def _ends_start_up(self, event: str, arguments: tuple[Any, ...]) -> bool:
        if event not in ("open", "os.listdir", "os.scandir"):
            return event == "loaderlab.started"
        if arguments[0] == self._ledger:
            return True
        if self._is_importing or isinstance(arguments[0], int):
            return False
        if event == "open" and arguments[2] & os.O_CREAT:
            return False
        path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        return not (
            is_library(path)
            or _is_search_for_module()
            or path in sys.path
            or path == os.path.abspath(sys.argv[0])  # a command that pip installed has no suffix
            or path.startswith(_SYSTEM)
            or path.endswith(_CODE_AND_SETTINGS)
            or not os.path.exists(path)
        )


def scout() -> None:
    """Marks each place at which the process holds nothing that its forks would have to share."""
    state = _process_state.ProcessState()
    directory = os.path.dirname(os.environ["LOADERLAB_LEDGER"])

    def mark(number: int) -> None:
        # Those that libraries start may end at a fork. Only the server can try that.
        obstacle = state.obstacle(tolerated_threads=start_up.imported_threads)
        if obstacle:
            with open(os.path.join(directory, _OBSTACLE_FILE), "wb") as file:
                file.write(os.fsencode(obstacle))
        else:
            os.access(f"{_POINT_MARK}{number}", os.F_OK)

    start_up = StartUp(mark, lambda: None)
