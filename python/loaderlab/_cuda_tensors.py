"""Runs every operation on the CPU, and keeps track of which results are on the simulated device.

A function mode sees each call into PyTorch from its thread. It is off while it handles one, so
the code here, and PyTorch's below it, sees plain CPU tensors.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any

from . import _cuda_state as state
from ._cuda_limits import notice
from ._cuda_memory import on_device, pinned, storage_of
from ._torch_pin import pinned_copy

torch: Any = sys.modules["torch"]
Tensor = torch.Tensor

_CPU = torch.device("cpu")
_DIGESTS = (f"{__package__}.digest", "loaderlab.digest")
_MAY_RETURN_THEIR_INPUT = ("to", "as_tensor", "asarray")
_READ_VALUES = ("item", "tolist", "__bool__", "__int__", "__float__")
_CONVERTERS = ("tensor", "as_tensor", "asarray")
_FACTORY = re.compile("arange|linspace|eye|empty|zeros|ones|full|rand(n|int|perm)?")
_RETURN_LENGTHS_ON_THE_HOST = ("_pack_padded_sequence", "_pad_packed_sequence")


def as_cuda(device: object) -> Any:
    """The torch.device if this names a GPU, and else None."""
    if type(device) is int:
        return torch.device("cuda", device)
    if isinstance(device, str) and device.startswith("cuda"):
        return torch.device(device)
    return device if getattr(device, "type", None) == "cuda" else None


def _tensors(values: Iterable[Any]) -> list[Any]:
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, (list, tuple)) and value and not isinstance(value[0], (int, float)):
            found += _tensors(value)
    return found


def _size(tensor: Any) -> int:
    return int(tensor.numel() * tensor.element_size())


def _allocate(tensor: Any) -> Any:
    if _size(tensor):
        state.call("cudaMalloc", _size(tensor))
    on_device.add(storage_of(tensor))
    return tensor


def _place(tensor: Any, source: Any, to_device: bool) -> Any:
    """`tensor` is what the CPU made of `source`, and may be the same memory."""
    if torch.nn.parameter.is_lazy(tensor):  # which allows almost no operation
        tensor = source = tensor.data
    was_on_device = isinstance(source, Tensor) and on_device.holds(source)
    if on_device.holds(tensor) != to_device and (on_device.holds(tensor) or not was_on_device):
        tensor = tensor.clone()
    if to_device and not on_device.holds(tensor):
        _allocate(tensor)
    if was_on_device != to_device:
        state.call("cudaMemcpyAsync")
    return tensor


def _with_device(func: Any, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    device = as_cuda(kwargs["device"])
    if device:
        state.select(device.index)
        kwargs = {**kwargs, "device": _CPU}
    result = func(*args, **kwargs)
    if not isinstance(result, Tensor) or not result.is_cpu:
        return result
    if name in _MAY_RETURN_THEIR_INPUT:
        return _place(result, args[0] if args else None, bool(device))
    if device:
        _allocate(result)
        if name in ("tensor", "new_tensor"):
            state.call("cudaMemcpyAsync")
    return result


def _to(tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    args = (kwargs.pop("tensor"),) if "tensor" in kwargs else args
    if args and isinstance(args[0], Tensor):
        args = (_device(args[0]), args[0].dtype, *args[1:])
    if args and (args[0] is None or isinstance(args[0], (str, int, torch.device))):
        kwargs.update(zip(("device", "dtype", "non_blocking", "copy"), args))
        args = ()
    return _run(Tensor.to, "to", (tensor, *args), kwargs)


def _cuda(tensor: Any, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    return _to(tensor, "cuda" if device is None else device, **kwargs)


def _type(tensor: Any, dtype: Any = None, *args: Any, **kwargs: Any) -> Any:
    if dtype is None:
        return tensor.type().replace(
            "torch.", "torch.cuda." if on_device.holds(tensor) else "torch."
        )
    if isinstance(dtype, torch.dtype):
        return _to(tensor, dtype)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    if name.startswith("torch.cuda."):
        return _cuda(tensor.type(name.replace(".cuda", "")))
    return _place(tensor.type(dtype, *args, **kwargs), tensor, to_device=False)


def _pin(tensor: Any, device: Any = None) -> Any:
    if on_device.holds(tensor):
        raise RuntimeError(f"cannot pin '{_type(tensor)}' only dense CPU tensors can be pinned")
    if pinned.holds(tensor):
        return tensor
    state.call("cudaHostAlloc")
    tensor = pinned_copy(tensor)
    pinned.add(storage_of(tensor))
    return tensor


def _copy(tensor: Any, other: Any, *args: Any, **kwargs: Any) -> Any:
    if isinstance(other, Tensor) and (on_device.holds(tensor) or on_device.holds(other)):
        state.call("cudaMemcpyAsync")
    return tensor.copy_(other, *args, **kwargs)


def _device(tensor: Any) -> Any:
    return torch.device("cuda", state.index) if on_device.holds(tensor) else tensor.device


def _make_device(*args: Any, **kwargs: Any) -> Any:
    is_index = len(args) == 1 and type(args[0]) is int
    return as_cuda(args[0]) if is_index else torch.device(*args, **kwargs)


def _parse_to(*args: Any, **kwargs: Any) -> Any:
    def named(device: Any) -> Any:
        return as_cuda(device) or device

    if args and isinstance(args[0], Tensor):
        args = (_device(args[0]), args[0].dtype, *args[1:])
    if "device" in kwargs:
        kwargs["device"] = named(kwargs["device"])
    return torch._C._nn._parse_to(*map(named, args[:1]), *args[1:], **kwargs)


_REPLACED: dict[Any, Any] = {
    Tensor.to: _to,
    Tensor.cuda: _cuda,
    Tensor.cpu: lambda tensor, **kwargs: _to(tensor, _CPU, **kwargs),
    Tensor.type: _type,
    Tensor.type_as: lambda tensor, other: _to(tensor, other),
    Tensor.copy_: _copy,
    Tensor.pin_memory: _pin,
    Tensor.is_pinned: lambda tensor, device=None: pinned.holds(tensor),
    Tensor.share_memory_: lambda tensor: (
        tensor if on_device.holds(tensor) else tensor.share_memory_()
    ),
    Tensor.get_device: lambda tensor: (
        state.index if on_device.holds(tensor) else tensor.get_device()
    ),
    Tensor.device.__get__: _device,
    Tensor.is_cuda.__get__: on_device.holds,
    Tensor.is_cpu.__get__: lambda tensor: tensor.is_cpu and not on_device.holds(tensor),
    torch.device: _make_device,
    torch._C._nn._parse_to: _parse_to,
}


def _widened(value: Any) -> Any:
    is_narrow = isinstance(value, Tensor) and value.dtype in (torch.float16, torch.bfloat16)
    return value.float() if is_narrow else value


def _compute(func: Any, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    try:
        return func(*args, **kwargs)
    except RuntimeError:
        # CUDA's autocast leaves CPU tensors alone, so it has not given the operands one type.
        if not torch.is_autocast_enabled() or name.endswith("_") or "out" in kwargs:
            raise
    return func(*map(_widened, args), **{key: _widened(each) for key, each in kwargs.items()})


def _stays_on_host(name: str, args: Any, inputs: list[Any]) -> bool:
    """Whether the tensors on the device only give numbers, as in torch.zeros(count)."""
    first = args[0] if args else None
    if name.startswith("new") or name in _CONVERTERS:
        return not (isinstance(first, Tensor) and on_device.holds(first))
    if _FACTORY.fullmatch(name):
        return True
    with torch._C.DisableTorchFunction():
        arrays = [each for each in inputs if each.dim()]
    return bool(arrays) and not any(map(on_device.holds, arrays))


def _run(func: Any, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    if kwargs.get("pin_memory"):
        return _pin(_run(func, name, args, {**kwargs, "pin_memory": False}))
    if kwargs.get("device") is not None:
        return _with_device(func, name, args, kwargs)
    inputs = _tensors((*args, *kwargs.values())) if on_device else []
    storages = [storage_of(each) for each in inputs]
    if not any(each in on_device for each in storages):
        return func(*args, **kwargs)
    if _stays_on_host(name, args, inputs):
        state.check()
        return func(*args, **kwargs)
    # A view of a CPU tensor is one too, even if it is shaped like one on the device.
    on_host = {each._cdata for each in storages if each is not None and each not in on_device}
    result = _compute(func, name, args, kwargs)
    outputs = _tensors([result])
    if (outputs and name != "__get__") or name in _READ_VALUES:
        state.check()
    for output in outputs[:1] if name in _RETURN_LENGTHS_ON_THE_HOST else outputs:
        storage = storage_of(output)
        if storage is not None and storage._cdata not in on_host:
            on_device.add(storage)
    return result


def dispatch(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    try:
        if func in _REPLACED:
            return _REPLACED[func](*args, **kwargs)
        return _run(func, getattr(func, "__name__", ""), args, kwargs)
    except Exception as error:
        if func in _REPLACED and isinstance(error, (TypeError, AttributeError)):
            state.own_up(f"{error}")  # PyTorch has accepted the arguments by now
        notice(error, is_operation=bool(on_device))
        raise


def _is_for_a_digest() -> bool:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_name == "__torch_function__":
        frame = frame.f_back
    return frame.f_globals.get("__name__") in _DIGESTS


class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if _is_for_a_digest():  # which is no use of the device, and meets no fault
            return func(*args, **(kwargs or {}))
        return dispatch(func, args, dict(kwargs or {}))
