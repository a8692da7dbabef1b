"""One thing to try, and its spelling in a replay line: `cut=5:cut=1/3:workers=2:ranks=3`."""

from __future__ import annotations

import re
from typing import NamedTuple

from .finding import Unusable, plural

NEW = -1  # before iter()
LAST = 1 << 40  # after the last item
END = LAST + 1  # after StopIteration
CUT_NAMES = {NEW: "new", LAST: "last", END: "end"}


class Cut(NamedTuple):
    epoch: int
    items: int


class Case(NamedTuple):
    cuts: tuple[Cut, ...] = ()
    workers: int = 0  # 0: as in the plain run
    ranks: int = 1
    epoch_first: bool = False  # set_epoch comes before the state is loaded


def spell_case(case: Case) -> str:
    words = [f"cut={f'{e}/' if e else ''}{CUT_NAMES.get(k, k)}" for e, k in case.cuts]
    words += [f"workers={case.workers}"] * (case.workers > 0)
    words += [f"ranks={case.ranks}"] * (case.ranks > 1)
    return ":".join(words + ["epoch-first"] * case.epoch_first)


def parse_case(text: str) -> Case:
    case = Case()
    named = {name: items for items, name in CUT_NAMES.items()}
    for word in filter(None, text.split(":")):
        if cut := re.fullmatch(r"cut=(?:([01])/)?([0-9]{1,9}|new|last|end)", word):
            items = named[cut[2]] if cut[2] in named else int(cut[2])
            case = case._replace(cuts=(*case.cuts, Cut(int(cut[1] or 0), items)))
        elif size := re.fullmatch(r"workers=([1-9][0-9]?)", word):
            case = case._replace(workers=int(size[1]))
        elif size := re.fullmatch(r"ranks=([1-9][0-9]?)", word):
            case = case._replace(ranks=int(size[1]))
        elif word == "epoch-first":
            case = case._replace(epoch_first=True)
        else:
            raise Unusable(
                f"--case: '{word}' is not cut=[1/]N|new|last|end, workers=N, ranks=N or epoch-first"
            )
    if list(case.cuts) != sorted(case.cuts) or any(cut.items >= LAST for cut in case.cuts[:-1]):
        raise Unusable("--case: cuts come in order, and only the final one may be last or end")
    return case


def describe_cut(cut: Cut, unit: str) -> str:
    where = {
        NEW: "before iter()",
        0: f"before the first {unit}",
        LAST: f"after the last {unit}",
        END: "after StopIteration",
    }.get(cut.items, f"after {plural(cut.items, unit)}")
    return f"{where} of epoch {cut.epoch}" if cut.epoch else where


def describe_setting(case: Case, rank: int | None = None) -> str:
    words = []
    if case.ranks > 1:
        words += [f"on {case.ranks} ranks" if rank is None else f"on rank {rank} of {case.ranks}"]
    if case.workers:
        words += [f"with {plural(case.workers, 'worker')}"]
    return " ".join(words) + ", " if words else ""
