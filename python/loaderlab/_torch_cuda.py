"""`run --simulate-cuda`: one GPU for PyTorch, which computes on the CPU (docs/simulated-cuda.md)."""

from __future__ import annotations

import functools
import threading
from typing import Any

from . import _cuda_api, _cuda_limits
from ._cuda_tensors import Mode


def _enter_in_every_thread() -> None:
    real_run = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    @functools.wraps(real_run)
    def run(thread: threading.Thread) -> None:
        with Mode():
            real_run(thread)

    threading.Thread._bootstrap_inner = run  # type: ignore[attr-defined]
    Mode().__enter__()


def install(torch: Any) -> None:
    _cuda_limits.install()
    _cuda_api.install()
    _enter_in_every_thread()
