"""What a subject of `loaderlab bench` is told, and what it answers: see stopwatch.h."""

from __future__ import annotations

import importlib
import json
import resource
import sys
import time
from typing import Any

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
NOT_INSTALLED = 77


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        print(f"{sys.executable} cannot import {module} ({error})", file=sys.stderr)
        raise SystemExit(NOT_INSTALLED) from None


def cpu_seconds_of_tree() -> float:
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


class Stopwatch:
    """Starts when it is made: after the imports, and before the loader."""

    def __init__(self) -> None:
        self.variant, self.folder = sys.argv[1:3]
        self.batch, self.size, self.workers = map(int, sys.argv[3:6])
        self._answer = sys.argv[6]
        self._batches: list[tuple[float, int]] = []
        self._cpu_before = cpu_seconds_of_tree()
        self._started = time.perf_counter()

    def note(self, samples: int) -> None:
        self._batches.append((time.perf_counter() - self._started, samples))

    def answer(self, version: str, shape: tuple[int, ...], is_float32: bool) -> None:
        """Call it once the workers have been reaped, with the form of the last batch."""
        cpu = cpu_seconds_of_tree() - self._cpu_before
        if shape[1:] != (3, self.size, self.size) or not is_float32:
            raise SystemExit(f"a batch of shape {shape} is not the float32 NCHW that was asked for")
        with open(self._answer, "w", encoding="utf-8") as file:
            json.dump({"version": version, "cpu_s": cpu, "batches": self._batches}, file)
