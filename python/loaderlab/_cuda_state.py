"""One process's view of the simulated device: whether CUDA has started, and what has broken it."""

from __future__ import annotations

import contextlib
import os
import sys
import sysconfig
import traceback
from typing import Any

from . import ledger

torch: Any = sys.modules["torch"]

SIMULATED = "(simulated GPU)"  # ends each error that the device raises
_BAD_FORK = (
    "Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, you must "
    "use the 'spawn' start method"
)
_OUT_OF_MEMORY, _POISONED, _NO_DEVICE, _NO_SUCH_DEVICE = 2, 3, 100, 101
_STICKY = (226, 700, 702, 710, *range(714, 720), 721, 810, 911)
_MESSAGES = {
    1: "invalid argument",
    2: "out of memory",
    3: "initialization error",
    34: "CUDA driver is a stub library",
    35: "CUDA driver version is insufficient for CUDA runtime version",
    46: "CUDA-capable device(s) is/are busy or unavailable",
    100: "no CUDA-capable device is detected",
    101: "invalid device ordinal",
    214: "uncorrectable ECC error encountered",
    304: "OS call failed or operation not supported on this OS",
    700: "an illegal memory access was encountered",
    702: "the launch timed out and was terminated",
    710: "device-side assert triggered",
    715: "an illegal instruction was encountered",
    716: "misaligned address",
    719: "unspecified launch failure",
    999: "unknown error",
}

_count: int | None = None  # set as the driver starts, which poisons every later fork
_has_context = False
_is_bad_fork = False
_sticky = 0
_said: set[str] = set()
index = 0


def _after_fork() -> None:
    global _is_bad_fork
    _is_bad_fork = _count is not None
    _said.discard("first use")


os.register_at_fork(after_in_child=_after_fork)


def _script_line() -> str:
    """The innermost line that belongs neither to Python, nor to a package, nor to us."""
    libraries = (sysconfig.get_path("stdlib"), os.path.dirname(__file__), "<")
    for frame, line in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        place = f"{file}:{line}"
        is_library = file.startswith(libraries) or "-packages/" in file
        if not is_library or frame.f_globals.get("__name__") == "__main__":
            break
    return place


def _say_once(topic: str, kind: str, text: str) -> None:
    if topic not in _said:
        _said.add(topic)
        with contextlib.suppress(OSError):  # the ledger has then said so on stderr
            ledger.note(kind, text=text.replace("{line}", _script_line()))


def remark(text: str) -> None:
    _say_once(text, "remark", text)


def own_up(what: str) -> None:
    """Makes the trial inconclusive, since a real GPU might have served the script."""
    text = f"the simulated GPU cannot do this, which is no fault of the script: {what:.300}"
    _say_once(what, "failure", text + " (at {line})")


def _note_use() -> None:
    if "first use" not in _said:
        is_worker = torch.utils.data.get_worker_info() is not None
        where = ", in a worker" if is_worker else ""
        where += ", after a fork that poisoned it" if _is_bad_fork else ""
        _say_once("first use", "remark", "CUDA (simulated) was first used at {line}" + where)


def _error(status: int, size: int = 0) -> Exception:
    error: Exception
    if status == _OUT_OF_MEMORY and size:
        kind = getattr(torch.cuda, "OutOfMemoryError", RuntimeError)
        error = kind(f"CUDA out of memory. Tried to allocate {size} bytes. {SIMULATED}")
    else:
        kind = getattr(torch, "AcceleratorError", RuntimeError)
        error = kind(f"CUDA error: {_MESSAGES.get(status, f'error {status}')}\n{SIMULATED}")
        vars(error)["error_code"] = status
    return error


def visible_devices() -> int:
    """As NVML counts them, which starts nothing."""
    if _has_context:
        return 1
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0].strip()
    return int(first.isdigit() or first.startswith(("GPU-", "MIG-")))


def start_driver() -> int:
    """Returns the number of devices."""
    global _count
    if _count is None:
        _count = visible_devices()
    return _count


def is_bad_fork() -> bool:
    return _is_bad_fork


def is_initialized() -> bool:
    return _has_context and not _is_bad_fork


def initialize() -> None:
    global _has_context
    _note_use()
    if _is_bad_fork:
        raise RuntimeError(_BAD_FORK)
    if not start_driver():
        raise RuntimeError("No CUDA GPUs are available")
    _has_context = True


def select(wanted: int | None) -> None:
    """Each rank has one device, which answers to its local rank too."""
    global index
    initialize()
    if wanted and wanted > 0:
        if str(wanted) != os.environ.get("LOCAL_RANK"):
            own_up(f"cuda:{wanted}, as there is only one device")
            raise _error(_NO_SUCH_DEVICE)
        index = wanted


def check() -> None:
    """For work that goes to the runtime without PyTorch's own look at the fork."""
    _note_use()
    if _is_bad_fork or _sticky:
        raise _error(_POISONED if _is_bad_fork else _sticky)
    if not start_driver():
        raise _error(_NO_DEVICE)


def call(point: str, size: int = 0) -> None:
    """Raises if this function of the runtime is to fail. `size` is the device memory it wants."""
    global _sticky
    check()
    planned = os.environ.get("LOADERLAB_CUDA_POINTS", "").split(",")  # as in faults/cuda/points.h
    status = ledger.ask_agent(f"call {point}") if point in planned else 0
    if status in _STICKY:
        _sticky = status
    if status:
        raise _error(status, size)
