"""Shares the time out among the checks, and shrinks what they find."""

from __future__ import annotations

import time
from collections.abc import Iterator

from .case import LAST, Case, Cut, describe_setting
from .checks import Check, lacks
from .finding import DEFECTS, Finding, Stopped, plural
from .resume import gravest
from .subject import Subject

# Every check tries so many cases, however long that takes. They cover two sizes of a setting.
LEAST_CASES = 2
SCANNED_CUTS = 8


def probe(check: Check, subject: Subject, case: Case) -> Finding:
    try:
        found = check.probe(subject, case)
    except Stopped as stopped:
        found = stopped.finding._replace(text=describe_setting(case) + str(stopped))
    subject.processes.has_hung |= found.kind == "hang"
    return found


def first_lack(check: Check, subject: Subject) -> Finding | None:
    return next(filter(None, (lacks(subject, need) for need in check.needs.split())), None)


class Search:
    """One check's way through its cases."""

    def __init__(self, check: Check, subject: Subject, only: Case | None) -> None:
        self.check, self.subject, self.only = check, subject, only
        self.findings: dict[Case, Finding] = {}
        self.failed: Case | None = None
        self.is_complete = False
        self.cases = self.list_cases()

    def list_cases(self) -> Iterator[Case]:
        if lack := first_lack(self.check, self.subject):
            self.findings[Case()] = lack
        else:
            yield from self.check.cases(self.subject) if self.only is None else [self.only]

    def fails(self, case: Case) -> bool:
        if case not in self.findings:
            self.findings[case] = probe(self.check, self.subject, case)
        return self.findings[case].kind in DEFECTS

    def advance(self) -> bool:
        """Tries one more case. False if there is no more to do."""
        case = None if self.failed is not None else next(self.cases, None)
        self.is_complete = case is None
        if case is not None and self.fails(case):
            self.failed = case
        return case is not None

    def shrink(self) -> Iterator[None]:
        """Moves each cut forward, for as long as the case fails. It yields between two tries."""
        for number in range(len(self.failed.cuts) if self.failed and self.only is None else 0):
            assert self.failed
            cuts = self.failed.cuts
            epoch, high = cuts[number]
            if high >= LAST or (number and cuts[number - 1] == cuts[number]):
                continue
            low = cuts[number - 1].items if number and cuts[number - 1].epoch == epoch else 0
            if "worker-dry" in self.check.name:
                continue  # further forward, none has
            scanned = low + SCANNED_CUTS
            while high - low > 1:
                middle = low + 1 if low < scanned else (low + high) // 2
                moved = (Cut(epoch, middle) if cut == cuts[number] else cut for cut in cuts)
                case = self.failed._replace(cuts=tuple(moved))
                yield
                if self.fails(case):
                    self.failed, high = case, middle
                else:
                    low = middle

    def conclude(self) -> Finding:
        if self.failed is not None:
            return self.findings[self.failed]
        found = gravest(list(self.findings.values()))
        if found.kind != "sound":
            return found
        sound = [each for each in self.findings.values() if each.kind == "sound"]
        if self.check.claim:
            remark = max((each.text for each in sound), key=lambda text: (len(text), text))
            tried = plural(len(sound), "case") + ", as --budget allowed" * (not self.is_complete)
            found = found._replace(
                text=f"{self.check.claim} ({tried}){'; ' * bool(remark)}{remark}"
            )
        return found._replace(compared=sum(each.compared for each in sound))


def take_turns(searches: list[Search], deadline: float) -> None:
    """Shrinking comes before further cases, and may overrun by a little."""
    shrinking: dict[Search, Iterator[None]] = {}
    active, turn = list(searches), 0
    while active:
        for search in list(active):
            least = (
                1
                if "-ranks" in search.check.name or "-workers" in search.check.name
                else LEAST_CASES
            )
            if search.failed is not None:
                steps = shrinking.setdefault(search, search.shrink())
                while time.monotonic() < deadline and next(steps, True) is None:
                    pass
                active.remove(search)
            elif (turn >= least and time.monotonic() > deadline) or not search.advance():
                active.remove(search)
        turn += 1


def explore(
    checks: list[Check], subject: Subject, only: Case | None, deadline: float
) -> list[Search]:
    searches = [Search(check, subject, only) for check in checks]
    take_turns([search for search in searches if not search.check.is_last], deadline)
    for search in searches:
        if search.check.is_last:
            has_run = any(key[0] == "resume" for key in subject.memory)
            while search.advance() and (has_run or time.monotonic() < deadline):
                pass
            for _ in search.shrink():
                if time.monotonic() > deadline + SCANNED_CUTS:
                    break
    return searches
