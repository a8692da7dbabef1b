"""Recognises the errors that come from what the simulated device lacks, and owns up to them."""

from __future__ import annotations

import functools
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import _cuda_state as state

torch: Any = sys.modules["torch"]

# What PyTorch and its neighbours say when they reach for a real GPU.
_NO_GPU = re.compile(
    r"(not compiled|not linked|compiled without) .{0,20}CUDA|requires CUDA|ATen_cuda|dummy base"
    r"|from the 'CUDA' backend|NVIDIA driver|CUDA driver|no attribute '_(cuda|nccl|accelerator)_"
    r"|Cannot access accelerator|CUDA_HOME"
    r"|\b(libcud|libnv|nvcc|(py)?nvml|nvidia-ml|nccl|triton|cupy|flash.?att)"
    r"|'(Stream|Event|DeviceProperties)' object has no attribute"
    r"|(must be|expected|only supports?) .{0,20}CUDA",
    re.IGNORECASE,
)
_NO_CPU_KERNEL = re.compile(r"not implemented for '|from the '\w*CPU' backend|on CPU")


def notice(error: BaseException | None, is_operation: bool = False) -> None:
    """Looks at the error, and at those that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        text = f"{type(error).__name__}: {error}"
        is_lack = _NO_GPU.search(text) or (is_operation and _NO_CPU_KERNEL.search(text))
        # A path may hold any word, and a worker has looked at the error that it passed on.
        is_quoted = getattr(error, "filename", None) or "Original Traceback" in text
        if is_lack and not is_quoted and state.SIMULATED not in text:
            state.own_up(text.partition("\n")[0])
        error = error.__cause__ or error.__context__


def lacking(name: str) -> Callable[..., Any]:
    def refuse(*args: Any, **kwargs: Any) -> Any:
        state.own_up(name)
        raise RuntimeError(f"loaderlab cannot simulate {name} {state.SIMULATED}")

    return refuse


def watched(real: Any) -> Any:
    """For a function that may need a real device, and whose error the script may catch."""

    @functools.wraps(real)
    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            return real(*args, **kwargs)
        except Exception as error:
            notice(error)
            raise

    return function


def _noticing(real: Any, error_in: Callable[..., BaseException | None]) -> Any:
    @functools.wraps(real)
    def hook(*args: Any, **kwargs: Any) -> Any:
        notice(error_in(*args))
        return real(*args, **kwargs)

    return hook


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "sys.excepthook":  # whichever hook the script has set
        notice(arguments[2])


def install() -> None:
    """An error is seen as it ends the process or a thread, or as a worker passes it on."""
    sys.addaudithook(_audit)
    threading.excepthook = _noticing(threading.excepthook, lambda facts: facts.exc_value)
    wrapper = torch._utils.ExceptionWrapper
    wrapper.__init__ = _noticing(wrapper.__init__, lambda *args: sys.exc_info()[1])
