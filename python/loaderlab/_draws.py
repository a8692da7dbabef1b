"""`--inspect draws`: finds the generators that shape a dataset's samples, and their states.

Two workers or epochs that start from one state draw the same numbers. That is harmless unless the
generator runs on from sample to sample, and the samples depend on it; so both are tried.
"""

from __future__ import annotations

import time
from typing import Any

from ._generators import Generator, generators_of, snapshot
from .digest import digest_sample

_FEWEST, _MOST = 12, 48
_SECONDS = 0.25  # for more than the fewest samples, which a rare augmentation needs
_OTHER_SEED = 0x5EED


def _state(generator: Generator) -> str:
    return digest_sample(digest_sample(generator.save()))  # as one field


def _read(dataset: Any, indices: list[int]) -> list[str]:
    return [digest_sample(dataset[index]) for index in indices]


def _read_at_first(dataset: Any) -> tuple[list[int], list[str]]:
    indices: list[int] = []
    digests: list[str] = []
    deadline = time.monotonic() + _SECONDS
    while len(indices) < _FEWEST or (len(indices) < _MOST and time.monotonic() < deadline):
        indices.append(len(indices) * 7919 % len(dataset))
        digests += _read(dataset, indices[-1:])
    return indices, digests


def states_of(dataset: Any) -> dict[str, str]:
    """By the generators' names. It reads some samples, and then takes the generators back."""
    dataset[0]  # some make or seed their generators with a worker's first sample
    generators = generators_of(dataset)
    restore, starts = snapshot(generators), list(map(_state, generators))
    try:
        indices, first = _read_at_first(dataset)
        between = list(map(_state, generators))
        second = _read(dataset, indices)
        if first == second:
            return {}
        running = [n for n, each in enumerate(generators) if _state(each) != between[n]]
        restore()
        is_repeatable = _read(dataset, indices) == first

        states: dict[str, str] = {}
        for number in running:
            restore()
            generators[number].seed(_OTHER_SEED)
            if not is_repeatable or _read(dataset, indices) != first:
                name = generators[number].name
                states[f"{name} ({number})" if name in states else name] = starts[number]
        # A generator that we cannot see, such as OpenCV's, shows only in what it has drawn.
        if not is_repeatable and all(one != two for one, two in zip(first[:_FEWEST], second)):
            states["a generator in native code"] = digest_sample("".join(first[:_FEWEST]))
        return states
    finally:
        restore()
