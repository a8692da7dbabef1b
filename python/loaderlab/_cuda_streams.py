"""Streams and events of the simulated device, on which all work is complete at once."""

from __future__ import annotations

import contextlib
import itertools
import sys
import threading
import time
from typing import Any

from . import _cuda_state as state

torch: Any = sys.modules["torch"]

_numbers = itertools.count(1)
_thread = threading.local()


class Event:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._time = 0.0

    def record(self, stream: Stream | None = None) -> None:
        state.initialize()
        state.call("cudaEventRecord")
        self._time = time.perf_counter()

    def wait(self, stream: Stream | None = None) -> None:
        state.call("cudaStreamWaitEvent")

    def query(self) -> bool:
        state.call("cudaEventQuery")
        return True

    def synchronize(self) -> None:
        state.call("cudaEventSynchronize")

    def elapsed_time(self, end_event: Event) -> float:
        return (end_event._time - self._time) * 1000


class Stream:
    def __init__(self, device: Any = None, priority: int = 0, stream_id: int | None = None) -> None:
        state.initialize()
        self.device, self.device_index = torch.device("cuda", state.index), state.index
        self.priority = priority
        self.stream_id = self.cuda_stream = next(_numbers) if stream_id is None else stream_id
        self._outer: list[Stream] = []

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.stream_id == self.stream_id

    def __hash__(self) -> int:
        return self.stream_id

    def __enter__(self) -> Stream:
        self._outer.append(current_stream())
        set_stream(self)
        return self

    def __exit__(self, *exception: object) -> None:
        set_stream(self._outer.pop())

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        event.wait(self)

    def wait_stream(self, stream: Stream) -> None:
        self.wait_event(stream.record_event())

    def query(self) -> bool:
        state.check()
        return True

    def is_capturing(self) -> bool:
        return False

    def synchronize(self) -> None:
        state.call("cudaStreamSynchronize")


def default_stream(device: Any = None) -> Stream:
    return Stream(stream_id=0)


def current_stream(device: Any = None) -> Stream:
    state.initialize()
    return getattr(_thread, "stream", None) or default_stream()


def set_stream(stream: Stream | None) -> None:
    if stream is not None:
        _thread.stream = stream


def stream(stream: Stream | None) -> contextlib.AbstractContextManager[Any]:
    return stream or contextlib.nullcontext()
