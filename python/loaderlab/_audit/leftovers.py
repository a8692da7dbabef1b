"""Iterators that are dropped in mid-epoch leave nothing behind."""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Callable
from typing import Any

from .case import Case, describe_setting
from .finding import Finding, plural
from .pipeline import make_pipeline
from .processes import children_of
from .subject import Subject
from .worker import Job

# A cache or a pool fills up and then stays as it is. A leak grows in each of these rounds.
ABANDON_ROUNDS = (2, 3, 5)
SECONDS_TO_LET_GO = 1.5


def count_held() -> dict[str, int]:
    shared = os.listdir("/dev/shm") if os.path.isdir("/dev/shm") else []
    return {
        "thread": len(os.listdir("/proc/self/task")),
        "process": len(children_of(os.getpid())),
        "descriptor": len(os.listdir("/proc/self/fd")),
        # OpenMP leaves one for each forked worker.
        "shared-memory object": sum(not name.startswith("__KMP_") for name in shared),
    }


def abandon(
    make: Callable[[], Any], step: Callable[[str], None], items: int, anew: bool
) -> tuple[dict[str, int], bool]:
    """What has grown in every round, and whether the pipeline ever held anything."""
    gc.freeze()  # so that collecting is quick
    at_first, has_held = count_held(), False
    kept = None if anew else make_pipeline(make, step)

    def drop_one() -> None:
        nonlocal has_held
        pipeline = kept or make_pipeline(make, step)
        pipeline.start(0)
        for _ in zip(range(items), pipeline.items(0)):
            pass
        has_held = has_held or count_held() != at_first
        step("dropping an iterator")
        pipeline.iterator = None

    def settle(level: dict[str, int], seconds: float) -> dict[str, int]:
        deadline = time.monotonic() + seconds
        while True:
            step("dropping an iterator")
            gc.collect()
            held = count_held()
            if all(held[what] <= level[what] for what in level) or time.monotonic() > deadline:
                return held
            time.sleep(0.02)

    drop_one()
    start = level = settle(at_first, 0.1)
    growing = list(level)
    for count in ABANDON_ROUNDS:
        for _ in range(count):
            drop_one()
        seconds = SECONDS_TO_LET_GO * (4 if count == ABANDON_ROUNDS[-1] else 0.2)
        held = settle({what: level[what] for what in growing}, seconds)
        growing = [what for what in growing if held[what] > level[what]]
        level = held
        if not growing:
            break
    return {what: level[what] - start[what] for what in growing}, has_held


def probe_abandoned(subject: Subject, case: Case, anew: bool = False) -> Finding:
    job = Job(abandon, (1, anew or subject.traits.is_iterator), subject.arguments(case))
    left, has_held = subject.processes.run([job], subject.always_joins)[0]
    subject.memory["holds"] = subject.memory.get("holds") or has_held
    if not left:
        return Finding("sound", "")
    what = " and ".join(plural(count, thing) for thing, count in left.items())
    which = "pipelines" if anew else "iterators"
    text = f"{sum(ABANDON_ROUNDS)} {which}, each dropped after one {subject.unit}, left {what}"
    return Finding("leak", describe_setting(case) + text)


def probe_abandoned_pipelines(subject: Subject, case: Case) -> Finding:
    return probe_abandoned(subject, case, anew=True)
