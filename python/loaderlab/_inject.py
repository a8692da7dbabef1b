"""What a trial's options for a Python script do as each of its processes starts."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Callable
from types import ModuleType

from . import _hooks, _randomness
from ._imports import after_import

_DATALOADER = "torch.utils.data.dataloader"
_TF_DATA = "tensorflow.python.data.ops"
_AUTO = "LOADERLAB_WATCH=auto"

# The variable that asks for it, with its value if only one does; the module to wait for; and ours
# whose install(), or the function after the colon, is given that.
_PATCHES = (
    ("LOADERLAB_TRAPS_SOCKETS", "socket", "._sockets"),
    ("LOADERLAB_URL", "obstore.store", "._obstore"),
    ("LOADERLAB_SIMULATE_CUDA", "torch", "._torch_cuda"),
    ("LOADERLAB_SIMULATE_PIN", _DATALOADER, "._torch_pin"),
    ("LOADERLAB_VARY", _DATALOADER, "._torch_vary"),
    ("LOADERLAB_WATCH", _DATALOADER, "._torch_watch"),
    ("LOADERLAB_WATCH", "loaderlab.torch", "._loader_watch"),
    (_AUTO, "loaderlab.loader", "._loader_watch"),
    (_AUTO, "threading", "._nesting:follow_threads"),
    (_AUTO, "multiprocessing.spawn", "._nesting:follow_processes"),
    (_AUTO, "grain._src.python.dataset.dataset", "._grain_watch"),
    (_AUTO, "grain._src.python.data_loader", "._grain_watch:install_loader"),
    (_AUTO, "grain._src.python.dataset.elastic_iterator", "._grain_watch:install_elastic"),
    (_AUTO, "datasets.iterable_dataset", "._datasets_watch"),
    (_AUTO, "torchdata.nodes.loader", "._nodes_watch"),
    (_AUTO, "nvidia.dali.pipeline", "._dali_watch"),
    (_AUTO, "nvidia.dali.plugin.base_iterator", "._dali_watch:install_iterators"),
    (_AUTO, "mxnet.gluon.data.dataloader", "._mxnet_watch"),
    (_AUTO, "mxnet.io.io", "._mxnet_watch:install_iterators"),
    (_AUTO, f"{_TF_DATA}.dataset_ops", "._tensorflow_watch"),
    (_AUTO, "tensorflow.python.ops.script_ops", "._tensorflow_watch:install_callbacks"),
    (_AUTO, "keras.src.backend.tensorflow.trainer", "._tensorflow_watch:install_keras"),
    (_AUTO, f"{_TF_DATA}.multi_device_iterator_ops", "._tensorflow_watch:install_devices"),
)


def _patch(ours: str, module: ModuleType) -> None:
    name, _, function = ours.partition(":")
    with _hooks.guard:
        getattr(importlib.import_module(name, __package__), function or "install")(module)


def _is_asked(setting: str) -> bool:
    variable, _, value = setting.partition("=")
    return os.environ.get(variable) == value if value else bool(os.environ.get(variable))


def install(offer_stacks: Callable[[], None]) -> None:
    if os.environ.get("LOADERLAB_WATCH"):
        _randomness.pin_at_start()
    if os.environ.get("LOADERLAB_WATCH") == "auto":
        _hooks.yield_to_own_ledger(_randomness.is_wanted())
    warm = os.environ.pop("LOADERLAB_WARM", None)  # it is for this process alone
    for variable, module, ours in _PATCHES:
        # A fork server's trials may each vary something.
        if _is_asked(variable) or (warm and variable == "LOADERLAB_VARY"):
            after_import(module, functools.partial(_patch, ours))
    if warm:
        importlib.import_module("._fork_server", __package__).install(warm, offer_stacks)
