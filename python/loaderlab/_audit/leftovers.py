"""Iterators that are dropped in mid-epoch leave nothing behind."""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Callable
from typing import Any

from .case import Case, describe_setting
from .finding import Finding, Stopped, plural
from .pipeline import make_pipeline
from .processes import children_of
from .subject import Subject
from .worker import Job

# A cache or a pool fills up and then stays as it is. A leak grows in each of these rounds.
ABANDON_ROUNDS = (2, 3, 5)
# A reader may keep each of its shards open, so descriptors alone must grow for longer.
DESCRIPTOR_ROUNDS = (20, 10)
SECONDS_TO_LET_GO = 4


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
    make: Callable[[], Any], step: Callable[[str], None], anew: bool
) -> tuple[dict[str, int], int, bool]:
    """What has grown in every round, after how many drops, and whether it ever held anything."""
    at_first, has_held = count_held(), False
    kept = None if anew else make_pipeline(make, step)

    def drop_one() -> None:
        nonlocal has_held
        pipeline = kept or make_pipeline(make, step)
        pipeline.start(0)
        next(pipeline.items(0), None)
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
    growing, dropped = list(level), 0
    for number, count in enumerate(ABANDON_ROUNDS + DESCRIPTOR_ROUNDS, 1):
        if not growing or (number > len(ABANDON_ROUNDS) and growing != ["descriptor"]):
            break
        for _ in range(count):
            drop_one()
        dropped += count
        seconds = SECONDS_TO_LET_GO if number == len(ABANDON_ROUNDS) else 0.3
        held = settle({what: level[what] for what in growing}, seconds)
        growing = [what for what in growing if held[what] > level[what]]
        level = held
    return {what: level[what] - start[what] for what in growing}, dropped, has_held


def probe_abandoned(subject: Subject, case: Case, anew: bool = False) -> Finding:
    if subject.traits.is_iterator and not anew:
        return probe_abandoned_pipelines(subject, case)
    job = Job(abandon, (anew,), subject.arguments(case))
    left, dropped, has_held = subject.processes.run([job], subject.always_joins)[0]
    subject.memory["holds"] = subject.memory.get("holds") or has_held
    if not left:
        return Finding("sound", "")
    what = ", ".join(plural(count, thing) for thing, count in left.items())
    which = "pipelines" if anew else "iterators"
    text = f"{dropped} {which}, each dropped after one {subject.unit}, left {what}"
    return Finding("leak", describe_setting(case) + text)


def probe_abandoned_pipelines(subject: Subject, case: Case) -> Finding:
    try:
        return probe_abandoned(subject, case, anew=True)
    except Stopped as stopped:
        if not str(stopped).startswith("the call raised"):
            raise
        return Finding("obstacle", f"a process cannot make it twice: {stopped}")
