"""torch.cuda and torch.accelerator for the simulated device."""

from __future__ import annotations

import collections
import sys
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from . import _cuda_state as state
from . import _cuda_streams as streams
from ._cuda_limits import lacking, watched
from ._cuda_memory import on_device
from ._cuda_tensors import as_cuda

torch: Any = sys.modules["torch"]


class DeviceProperties(SimpleNamespace):
    pass


_PROPERTIES = DeviceProperties(
    name="loaderlab simulated GPU",
    major=8,
    minor=0,
    total_memory=16 << 30,
    multi_processor_count=1,
    max_threads_per_multi_processor=2048,
    warp_size=32,
    is_integrated=0,
    is_multi_gpu_board=0,
    uuid="simulated",
)
_TENSOR_TYPES = "Byte Char Short Int Long Half BFloat16 Float Double Bool"
# Only its state is kept: draws on the device come from the CPU's generator, as without the option.
_generator = torch.Generator()


def _is_available() -> bool:
    if getattr(torch.cuda, "_nvml_based_avail", bool)():
        return state.visible_devices() > 0
    return state.start_driver() > 0


def _select(device: Any = None) -> None:
    state.select(getattr(as_cuda(device), "index", None))


def _started(answer: Callable[[], object]) -> Callable[..., Any]:
    """A function that initialises CUDA before it answers."""

    def function(device: Any = None, *args: Any, **kwargs: Any) -> Any:
        _select(device)
        return answer()

    return function


def _passive(answer: Callable[[], object]) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer()


def _set_device(device: Any) -> None:
    if not isinstance(device, int) or device >= 0:
        _select(device)
        state.call("cudaSetDevice")


def _exchange_device(index: int) -> int:
    if index < 0:
        return -1
    _select(index)
    return state.index


def _peak() -> int:
    on_device.size()
    return on_device.peak


def _reset_peak() -> None:
    on_device.peak = 0


def _memory_stats() -> dict[str, int]:
    stats: dict[str, int] = collections.defaultdict(int)
    for kind in ("allocated", "reserved", "active"):
        stats[f"{kind}_bytes.all.current"] = on_device.size()
        stats[f"{kind}_bytes.all.peak"] = on_device.peak
    return stats


def _free_and_total() -> tuple[int, int]:
    return max(0, _PROPERTIES.total_memory - on_device.size()), _PROPERTIES.total_memory


def _seed(seed: int) -> None:
    _generator.manual_seed(int(seed))


def _set_rng_state(new_state: Any, device: Any = None) -> None:
    if new_state.numel() == _generator.get_state().numel():  # a real GPU's has another form
        _generator.set_state(new_state.cpu())


def _lazy_init() -> None:
    """All that is not replaced here starts with this, in torch.cuda and in C++."""
    caller = sys._getframe(1)
    module = str(caller.f_globals.get("__name__"))
    if "_lazy_init" not in caller.f_code.co_names:
        lacking("an operation that needs a real device")()
    if module.startswith("torch.cuda"):
        lacking(f"{module}.{caller.f_code.co_name}")()
    state.initialize()


def _nothing() -> None:
    pass


_BOTH = {
    "is_available": _is_available,
    "device_count": state.visible_devices,
    "synchronize": _started(lambda: state.call("cudaDeviceSynchronize")),
    "current_stream": streams.current_stream,
    "set_stream": streams.set_stream,
    "empty_cache": _nothing,
    "memory_stats": _passive(_memory_stats),
    "memory_allocated": _passive(on_device.size),
    "memory_reserved": _passive(on_device.size),
    "max_memory_allocated": _passive(_peak),
    "max_memory_reserved": _passive(_peak),
    "reset_peak_memory_stats": _passive(_reset_peak),
    "reset_accumulated_memory_stats": _passive(_nothing),
}
_CUDA = {
    **_BOTH,
    "init": state.initialize,
    "is_initialized": state.is_initialized,
    "_is_in_bad_fork": state.is_bad_fork,
    "current_device": _started(lambda: state.index),
    "set_device": _set_device,
    "_exchange_device": _exchange_device,
    "_maybe_exchange_device": _exchange_device,
    "get_device_properties": _started(lambda: _PROPERTIES),
    "is_bf16_supported": _passive(_started(lambda: True)),
    "is_current_stream_capturing": lambda: False,
    "get_arch_list": lambda: [f"sm_{_PROPERTIES.major}{_PROPERTIES.minor}"],
    "Stream": streams.Stream,
    "Event": streams.Event,
    "stream": streams.stream,
    "default_stream": streams.default_stream,
    "ipc_collect": _started(_nothing),
    "mem_get_info": _started(_free_and_total),
    "memory_summary": _passive(lambda: f"{on_device.size()} bytes in use {state.SIMULATED}"),
    "reset_max_memory_allocated": _passive(_reset_peak),
    "reset_max_memory_cached": _passive(_reset_peak),
    "set_per_process_memory_fraction": lambda fraction, device=None: _select(device),
    "default_generators": (_generator,),
    "manual_seed": _seed,
    "manual_seed_all": _seed,
    "seed": _nothing,
    "seed_all": _nothing,
    "initial_seed": _started(_generator.initial_seed),
    "get_rng_state": _started(_generator.get_state),
    "set_rng_state": _set_rng_state,
    "_lazy_init": _lazy_init,
}
_ACCELERATOR = {
    **_BOTH,
    "current_accelerator": lambda check_available=False: (
        torch.device("cuda") if not check_available or _is_available() else None
    ),
    "current_device_index": _CUDA["current_device"],
    "current_device_idx": _CUDA["current_device"],
    "set_device_index": _set_device,
    "set_device_idx": _set_device,
    "device_index": lambda device: torch.cuda.device(-1 if device is None else device),
    "get_memory_info": _CUDA["mem_get_info"],
    "empty_host_cache": _nothing,
}


def _replace(package: str, replacements: dict[str, Any]) -> None:
    """Also in its modules, which have imported the names from each other."""
    originals = {name: vars(sys.modules[package]).get(name) for name in replacements}
    for path, module in list(sys.modules.items()):
        if f"{path}.".startswith(f"{package}."):
            for name, original in originals.items():
                if original is not None and vars(module).get(name) is original:
                    setattr(module, name, replacements[name])


class _TensorType(type):
    """As torch.cuda.FloatTensor."""

    host: Any

    def __call__(cls, *args: Any, device: Any = None) -> Any:
        return cls.host(*args).cuda(device)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls.host) and bool(value.is_cuda)


def _install_tensor_types() -> None:
    real_set_default = torch.set_default_tensor_type

    def set_default(kind: Any) -> None:
        if isinstance(kind, _TensorType) or str(kind).startswith("torch.cuda."):
            lacking("a default tensor type on the device")()
        real_set_default(kind)

    for name in (f"{each}Tensor" for each in _TENSOR_TYPES.split()):
        host = getattr(torch, name)
        facts = {"__module__": "torch.cuda", "host": host, "dtype": host.dtype, "is_cuda": True}
        setattr(torch.cuda, name, _TensorType(name, (), facts))
    torch.set_default_tensor_type = set_default


def _install_generator() -> None:
    real = torch.Generator

    class OnDevice(real):  # type: ignore[misc,valid-type]
        device = torch.device("cuda")

    class Kind(type(real)):  # type: ignore[misc]
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            if cls is not torch.Generator:
                return super().__call__(*args, **kwargs)
            is_cuda = as_cuda(args[0] if args else kwargs.get("device"))
            return OnDevice() if is_cuda else real(*args, **kwargs)

        def __instancecheck__(cls, value: object) -> bool:
            return issubclass(type(value), cls)

        def __subclasscheck__(cls, kind: type) -> bool:
            return (real if cls is torch.Generator else cls) in kind.__mro__

    torch.Generator = Kind("Generator", (real,), {"__module__": "torch"})


def install() -> None:
    for name in set(torch.cuda.__all__) - set(_CUDA):
        if isinstance(getattr(torch.cuda, name, None), FunctionType):
            setattr(torch.cuda, name, watched(getattr(torch.cuda, name)))
    _replace("torch.cuda", _CUDA)
    if hasattr(torch, "accelerator"):
        _replace("torch.accelerator", _ACCELERATOR)
    for name in ("range_push", "range_pop", "range_start", "range_end", "mark"):
        setattr(torch.cuda.nvtx, name, _passive(_nothing))
    torch.cuda.device.__enter__ = lambda guard: _select(guard.idx) if guard.idx >= 0 else None
    torch.Tensor.record_stream = lambda tensor, stream: None
    torch.cuda.CUDAGraph.__new__ = lacking("CUDA graphs")
    torch.backends.cudnn.is_acceptable = lambda tensor: False
    _install_generator()
    _install_tensor_types()
