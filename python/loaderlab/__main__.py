"""What pip puts on PATH as `loaderlab`: it becomes the real command, and leaves no trace."""

from __future__ import annotations

import os
import signal
import sys
from typing import NoReturn

from ._installation import PREFIX, explain_missing_libraries

_CANNOT_RUN_HERE = 77


def _original_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own, and a subject would inherit that."""
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    return {name: value for name, equals, value in entries if name and equals}


def main() -> NoReturn:
    folder = os.path.join(PREFIX, "bin")
    command = os.path.join(folder, "loaderlab")
    if complaint := explain_missing_libraries(command):
        print(f"loaderlab: {complaint}", file=sys.stderr)
        sys.exit(_CANNOT_RUN_HERE)
    environment = _original_environment()
    # In `loaderlab run -- loaderlab load`, faults and limits are for the loader, not for Python.
    others = environment.get(b"PATH") or os.fsencode(os.defpath)
    environment[b"PATH"] = os.fsencode(folder) + b":" + others
    # Python ignores these, and exec would keep them so.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(command, ["loaderlab", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
