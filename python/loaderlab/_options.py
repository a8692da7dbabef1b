"""Fills an ll_options from Python values. The library checks their ranges and combinations."""

from __future__ import annotations

import math
import operator
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ._native import library
from .errors import OptionError


def wrong(name: str, wanted: str, value: object) -> OptionError:
    return OptionError(f"{name} must be {wanted}, not {value!r}", "argument")


def whole_number(name: str, value: Any, bits: int) -> int:
    """Negative numbers are refused, since the library reads -1 as its default."""
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong(name, "a whole number", value) from None
    if not 0 <= number < 1 << bits:
        raise wrong(name, f"from 0 to {(1 << bits) - 1}", value)
    return number


def c_string(name: str, value: Any) -> bytes:
    try:
        encoded = os.fsencode(value)
    except TypeError:
        raise wrong(name, "a string or a path", value) from None
    if b"\0" in encoded:
        raise wrong(name, "free of NUL characters", value)
    return encoded


def dataset_path(path: Any) -> bytes:
    if isinstance(path, (list, tuple)):
        raise wrong("path", 'one path, or one pattern for several shards, as "{a,b}.tar"', path)
    return c_string("path", path)


class Options:
    """An ll_options, in which a value of None leaves the library's default."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._native = library()
        self._strings: list[object] = []
        self.struct: Any = self._native.ffi.new("ll_options *")
        self._native.lib.ll_options_init(self.struct, self._native.ffi.sizeof("ll_options"))

        def pick(names: str) -> dict[str, Any]:
            return {name: given[name] for name in names.split()}

        self.set_numbers(31, **pick("batch_size workers rank world_size ring_batches"))
        self.set_numbers(63, **pick("max_skips epochs"))
        self.set_numbers(64, seed=given["seed"])
        self.set_flags(**pick("shuffle drop_last exif_orientation scaled_decode"))
        self.set_words(**pick("mode transport on_bad dtype layout interpolation"))
        self.set_words(augment="auto" if given["augment"] is None else given["augment"])
        self.set_strings(**pick("root encoding"), device=_device_name(given["device"]))
        self.set_strings(label=_label(given["label"]))
        self.set_lists(where=_filters(given["where"]), classes=_classes(given["classes"]))
        self.set_channels(**pick("mean std"))
        self.set_size(given["size"])
        self.set_crop_fraction(given["crop_fraction"])
        self.set_worker_timeout(given["worker_timeout"])

    def set_numbers(self, bits: int, **values: int | None) -> None:
        for name, value in values.items():
            if value is not None:
                setattr(self.struct, name, whole_number(name, value, bits))

    def set_flags(self, **values: bool) -> None:
        for name, value in values.items():
            setattr(self.struct, name, bool(value))

    def set_words(self, **values: object) -> None:
        for name, value in values.items():
            words = self._native.words(f"ll_{name}")
            word = _last_name(value) if name in ("dtype", "interpolation") else str(value).lower()
            if word not in words:
                raise wrong(name, "one of " + ", ".join(words), value)
            setattr(self.struct, name, words[word])

    def set_strings(self, **values: object) -> None:
        for name, value in values.items():
            if value is not None:
                self._strings.append(self._native.ffi.new("char[]", c_string(name, value)))
                setattr(self.struct, name, self._strings[-1])

    def set_lists(self, **lists: Sequence[str] | None) -> None:
        ffi = self._native.ffi
        for name, values in lists.items():
            if values is not None:
                strings = [ffi.new("char[]", c_string(name, value)) for value in values]
                self._strings += [*strings, ffi.new("char *[]", [*strings, ffi.NULL])]
                setattr(self.struct, name, self._strings[-1])

    def set_size(self, size: Any) -> None:
        sides = list(size) if isinstance(size, Sequence) and not isinstance(size, str) else [size]
        if len(sides) not in (1, 2):
            raise wrong("size", "one number, or (height, width)", size)
        numbers = [whole_number("size", side, 31) for side in sides]
        if 0 in numbers:  # which, as a width, the library reads as none
            raise wrong("size", "at least 1", size)
        self.struct.size, self.struct.width = [*numbers, 0][:2]

    def set_crop_fraction(self, fraction: float | None) -> None:
        try:
            if fraction is not None:
                self.struct.crop_fraction = fraction
        except TypeError:
            raise wrong("crop_fraction", "a number", fraction) from None

    def set_channels(self, **values: Sequence[float] | float | None) -> None:
        for name, value in values.items():
            if value is None:
                continue
            try:
                channels = list(value) if isinstance(value, Iterable) else [value] * 3
                red, green, blue = map(float, channels)
            except (TypeError, ValueError):
                raise wrong(name, "one number or three", value) from None
            setattr(self.struct, name, (red, green, blue))

    def set_worker_timeout(self, seconds: float | None) -> None:
        longest = 2_000_000
        if seconds is not None and not (
            isinstance(seconds, (int, float)) and 0 <= seconds <= longest
        ):
            raise wrong("worker_timeout", f"None, or from 0 to {longest} seconds", seconds)
        self.struct.worker_timeout_ms = math.ceil((seconds or 0) * 1000)


def _last_name(value: object) -> str:
    """Also takes torch.float32, numpy.float32, numpy.dtype("float32"), and the BICUBIC of
    torchvision or Pillow."""
    name = getattr(value, "__name__", None) or getattr(value, "name", value)
    return str(name).rpartition(".")[2].lower()


def _device_name(device: object) -> str | None:
    """Also takes a torch.device, or a CUDA device's number."""
    if device is None:
        return None
    # As in PyTorch, so that each rank gets the GPU that it chose with torch.cuda.set_device.
    torch_cuda = sys.modules.get("torch.cuda")
    if str(device) == "cuda" and torch_cuda and torch_cuda.is_initialized():
        device = torch_cuda.current_device()
    return f"cuda:{device}" if isinstance(device, int) else str(device)


def _several(value: object) -> list[object]:
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [value]


def _joined(name: str, values: object) -> str:
    words = [str(value) for value in _several(values)]
    if not words:
        raise wrong(name, "given at least one value", values)
    return ",".join(words)


def _label(label: object) -> str | None:
    return None if label is None else _joined("label", label)


def _filters(where: object) -> list[Any] | None:
    if isinstance(where, Mapping):
        return [f"{column}={_joined('where', values)}" for column, values in where.items()]
    return None if where is None else _several(where)


def _classes(classes: object) -> list[str] | None:
    """Also takes a class_to_idx."""
    if classes is None:
        return None
    if isinstance(classes, Mapping):
        if set(classes.values()) != set(range(len(classes))):
            raise wrong("classes", "numbered from 0 without a gap", classes)
        return [str(name) for name in sorted(classes, key=classes.__getitem__)]
    # A set has another order in each process.
    if isinstance(classes, (str, bytes, set, frozenset)) or not isinstance(classes, Iterable):
        raise wrong("classes", "a list of names, in the order of their labels", classes)
    return [str(name) for name in classes]
