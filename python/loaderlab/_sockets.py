"""Makes a socket call again that a signal has ended while it waited for the agent's guard.

Python takes an interrupted connect to go on in the background, so it would hand the script a socket
that is connected to nothing. PyTorch connects for each batch, and gets SIGCHLD as each worker ends.
"""

from __future__ import annotations

import contextlib
import errno

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from typing import Any


def install(module: Any) -> None:
    real = module.socket.__base__
    networks = (module.AF_INET, module.AF_INET6)

    def is_untouched(self: Any) -> bool:
        if self.family in networks:
            return bool(self.getsockname()[1] == 0)
        try:
            self.getpeername()
        except OSError as error:
            return error.errno == errno.ENOTCONN and self.family == module.AF_UNIX
        return False

    def connect(self: Any, address: Any) -> None:
        while True:
            with contextlib.suppress(InterruptedError):  # from one that does not block
                real.connect(self, address)
            if not is_untouched(self):
                return

    def bind(self: Any, address: Any) -> None:
        while True:
            with contextlib.suppress(InterruptedError):
                real.bind(self, address)
                return

    module.socket.connect, module.socket.bind = connect, bind
