"""The parts of a training loop that would reach past torch.cuda for a real GPU."""

from __future__ import annotations

import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

from . import _cuda_state as state
from ._cuda_tensors import as_cuda
from ._imports import after_import

torch: Any = sys.modules["torch"]


def _with_arguments(real: Any, **changes: Callable[[Any], object]) -> Any:
    """Changes those of the named arguments that a call gives, by position or by name."""
    signature = inspect.signature(real)

    @functools.wraps(real)
    def function(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        for name in changes.keys() & call.arguments.keys():
            call.arguments[name] = changes[name](call.arguments[name])
        return real(*call.args, **call.kwargs)

    return function


def _gloo(backend: Any) -> Any:
    if "nccl" not in str(backend).lower():
        return backend
    state.remark("gloo stands in for NCCL on the simulated GPU")
    return "gloo"


def _drop(value: object) -> None:
    return None


def _install_distributed(distributed: Any) -> None:
    real_init = distributed.init_process_group

    @functools.wraps(real_init)
    def init(backend: Any = None, *args: Any, **kwargs: Any) -> Any:
        return real_init(backend or "gloo", *args, **kwargs)

    replacements = {
        "init_process_group": init,
        "new_group": distributed.new_group,
        "barrier": distributed.barrier,
    }
    for name, real in replacements.items():
        function = _with_arguments(real, backend=_gloo, device_id=_drop, device_ids=_drop)
        setattr(distributed, name, function)
        setattr(distributed.distributed_c10d, name, function)
    distributed.is_nccl_available = distributed.is_gloo_available
    parallel = torch.nn.parallel.DistributedDataParallel
    parallel.__init__ = _with_arguments(parallel.__init__, device_ids=_drop, output_device=_drop)


def _scatter(module: Any, inputs: Any, kwargs: Any, device_ids: Any) -> Any:
    def move(value: Any) -> Any:
        return value.cuda() if isinstance(value, torch.Tensor) else value

    move_all = functools.partial(importlib.import_module("torch.utils._pytree").tree_map, move)
    return (move_all(inputs),), (move_all(kwargs or {}),)


def _compile(model: Any = None, **options: Any) -> Any:
    if model is None:
        return _compile
    state.remark("torch.compile compiles nothing for the simulated GPU")
    return importlib.import_module("torch._dynamo").run(model)


def _install_script_loading() -> None:
    real_load = torch.jit.load

    @functools.wraps(real_load)
    def load(f: Any, map_location: Any = None, *args: Any, **kwargs: Any) -> Any:
        if not as_cuda(map_location):
            return real_load(f, map_location, *args, **kwargs)
        return real_load(f, "cpu", *args, **kwargs).to(map_location)

    torch.jit.load = load


def _compare_as_on_the_host(checkpoint: Any) -> None:
    """It reads an activation's device once with our mode off, and once with it on."""
    checks = getattr(checkpoint, "_allowed_determinism_checks_to_fns", {})
    if real_describe := checks.get("default"):
        checks["default"] = lambda tensor: {**real_describe(tensor), "device": None}


def install() -> None:
    os.environ.setdefault("USE_HUB_KERNELS", "0")  # or transformers downloads kernels for a GPU
    after_import("torch.utils.checkpoint", _compare_as_on_the_host)
    profile = torch.autograd.profiler.profile
    profile.__init__ = _with_arguments(profile.__init__, use_device=_drop, use_cuda=_drop)
    if torch.distributed.is_available():
        _install_distributed(torch.distributed)
    torch.nn.DataParallel.scatter = _scatter
    _install_script_loading()
    if hasattr(torch, "compile"):
        torch.compile = functools.wraps(torch.compile)(_compile)
    if not hasattr(torch.amp, "GradScaler"):  # before 2.3, its kernels are CUDA's alone
        torch.cuda.amp.grad_scaler.amp_definitely_not_available = lambda: True
