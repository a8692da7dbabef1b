"""Shares the time out among the checks, and shrinks what they find."""

from __future__ import annotations

import time
from collections.abc import Iterator

from .case import LAST, Case, Cut, describe_setting
from .checks import Check, lacks
from .finding import DEFECTS, Finding, Stopped, plural
from .resume import gravest, resumed_cases
from .subject import SHORT_PATIENCE, Subject

SCANNED_CUTS = 8
SECONDS_TO_SHRINK = 10  # beyond the budget


def probe(check: Check, subject: Subject, case: Case) -> Finding:
    try:
        found = check.probe(subject, case)
    except Stopped as stopped:
        found = stopped.finding._replace(text=describe_setting(case) + str(stopped))
    if found.kind == "hang":
        subject.processes.least_patience = SHORT_PATIENCE
    return found


def first_lack(check: Check, subject: Subject) -> Finding | None:
    return next(filter(None, (lacks(subject, need) for need in check.needs.split())), None)


class Search:
    """One check's way through its cases."""

    def __init__(self, check: Check, subject: Subject, only: Case | None) -> None:
        self.check, self.subject, self.only = check, subject, only
        self.findings: dict[Case, Finding] = {}
        self.failed: Case | None = None
        self.is_complete = self.is_shrunk = False
        self.seconds = 0.0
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

    def advance(self) -> None:
        """Tries the next case, and looks whether there is another."""
        started = time.monotonic()
        case = self.upcoming if self.findings else next(self.cases, None)
        if case is not None and self.fails(case):
            self.failed = case
        self.upcoming: Case | None = next(self.cases, None) if self.failed is None else None
        self.is_complete = self.upcoming is None
        self.seconds += time.monotonic() - started

    def shrink(self) -> Iterator[None]:
        """Moves each cut forward, for as long as the case fails. It yields between two tries."""
        may_move = self.only is None and self.check.shrinks
        for number in range(len(self.failed.cuts) if self.failed and may_move else 0):
            assert self.failed
            cuts = self.failed.cuts
            epoch, high = cuts[number]
            if high >= LAST or (number and cuts[number - 1] == cuts[number]):
                continue
            low = cuts[number - 1].items if number and cuts[number - 1].epoch == epoch else 0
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
        self.is_shrunk = True

    def conclude(self) -> Finding:
        if self.failed is not None:
            found = self.findings[self.failed]
            unshrunk = "; a longer --budget may find an earlier cut" * (not self.is_shrunk)
            return found._replace(text=found.text + unshrunk)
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


def shrink_all(searches: list[Search], deadline: float) -> None:
    """In turns, so that a slow one does not take all the time."""
    steps = [
        search.shrink() for search in searches if not search.is_shrunk and search.failed is not None
    ]
    while steps := [each for each in steps if next(each, True) is None]:
        if time.monotonic() > deadline:
            return


def take_turns(searches: list[Search], deadline: float) -> None:
    """Each tries its first cases, however long that takes. Then they share the time by weight."""
    for search in searches:
        for _ in range(search.check.least_cases):
            if not search.is_complete:
                search.advance()
    while True:
        shrink_all(searches, deadline + SECONDS_TO_SHRINK)
        active = [search for search in searches if not search.is_complete]
        if not active or time.monotonic() > deadline:
            return
        min(active, key=lambda search: search.seconds / search.check.weight).advance()


def explore(
    checks: list[Check], subject: Subject, only: Case | None, deadline: float
) -> list[Search]:
    searches = [Search(check, subject, only) for check in checks]
    take_turns([search for search in searches if not search.check.is_last], deadline)
    for search in searches:
        while search.check.is_last and not search.is_complete:
            search.advance()
            if time.monotonic() > deadline and search.upcoming not in resumed_cases(subject):
                break
    shrink_all(searches, deadline + SECONDS_TO_SHRINK)
    return searches
