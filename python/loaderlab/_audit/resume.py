"""Saves a pipeline's state, and goes on from it in a fresh process.

The process that saves reads on, and so gives what the resumed one should, even if nothing is
seeded.
"""

from __future__ import annotations

from typing import NamedTuple

from .case import END, LAST, NEW, Case, Cut, describe_cut, describe_setting
from .finding import DEFECTS, NO_DEFECTS, Finding, Stopped
from .pipeline import Plan, Run
from .samples import Item, are_distinct, compare_order, keys_of, tally
from .subject import Subject

NOT_COMPARED = Finding("inapplicable", "no resumed run had the right samples to compare in order")
UNSEEDED = Finding("inapplicable", "that order comes from no seed of its own, so none is promised")
FAULTLESS = Finding("sound", "")


class Resumed(NamedTuple):
    """Of the epoch that was cut, and of the one after it."""

    samples: Finding
    order: Finding = NOT_COMPARED
    next_samples: Finding = NOT_COMPARED
    next_order: Finding = NOT_COMPARED


def gravest(findings: list[Finding]) -> Finding:
    """The first of the most telling kind."""
    return max(
        findings, key=lambda f: len(NO_DEFECTS) if f.kind in DEFECTS else NO_DEFECTS.index(f.kind)
    )


NO_IDENTITY = Finding("doubt", "its samples are drawn at random: give each an ID")


def compare_contents(subject: Subject, want: list[Item], got: list[Item]) -> Finding | None:
    """If by some ID the right samples come, which of their other fields differ."""
    one, other = subject.samples(want), subject.samples(got)
    names = sorted(one[0] if one else []) if subject.fields is None else subject.fields
    same = [n for n in names if sorted(keys_of(one, [n])) == sorted(keys_of(other, [n]))]
    if not any(are_distinct(keys_of(subject.samples(subject.epoch), [name])) for name in same):
        return None
    changed = ", ".join(name for name in names if name not in same) or "the pairing of fields"
    return Finding("order", f"the right samples come, with other contents: {changed}", len(other))


def compare_rest(
    subject: Subject, want: list[Item], got: list[Item], earlier: list[Item]
) -> tuple[Finding, Finding]:
    """Its samples, and their order."""
    wanted, came, before = (keys_of(subject.samples(i), None) for i in (want, got, earlier))
    if not subject.is_identified and sorted(wanted) != sorted(came):
        if are_distinct(before + wanted) and set(before) & set(came):
            return tally(wanted, came, before), NOT_COMPARED
        found = tally(subject.keys(want), subject.keys(got), subject.keys(earlier))
        is_sure = found.kind != "sound" and subject.ends and subject.is_steady_in_length
        return found if is_sure else NO_IDENTITY, NOT_COMPARED
    if subject.is_identified:
        wanted, came, before = map(subject.keys, (want, got, earlier))
    found = tally(wanted, came, before)
    if found.kind == "sound":
        return found, compare_order(wanted, came) if subject.is_seeded else UNSEEDED
    if contents := compare_contents(subject, want, got):
        return FAULTLESS._replace(compared=len(came)), contents
    return found, NOT_COMPARED


def compare_next(subject: Subject, want: list[Item], got: list[Item]) -> tuple[Finding, Finding]:
    """The same for a whole epoch, which may be a fresh draw."""
    wanted, came = subject.keys(want), subject.keys(got)
    found, whole = tally(wanted, came), FAULTLESS._replace(compared=len(came))
    is_fixed = subject.is_seeded and not subject.shuffles_globally
    if not subject.is_identified:
        if len(wanted) != len(came):
            return found if subject.is_steady_in_length else NO_IDENTITY, NOT_COMPARED
        return whole, compare_order(wanted, came) if is_fixed and subject.fields else UNSEEDED
    # In another order, drop_last drops other samples.
    is_redrawn = found.lost == found.extra and not found.repeated
    if found.kind == "sound" or (is_redrawn and (found.lost < subject.batch_size or not is_fixed)):
        return whole, compare_order(wanted, came) if is_fixed else UNSEEDED
    contents = compare_contents(subject, want, got)
    return (whole, contents) if contents else (found, NOT_COMPARED)


class Attempt:
    """One case. Each list has a member for each rank."""

    def __init__(self, subject: Subject, case: Case, follows: bool) -> None:
        self.subject, self.case = subject, case
        self.last = case.cuts[-1]
        self.follows = (follows or self.last.items >= LAST) and bool(subject.second_epoch())
        self.end_epoch = self.last.epoch + 1 + self.follows
        self.stage = "in the first run, "

    def place(self, cut: Cut, rank: int) -> Cut:
        """The same cut in a rank's own epoch, which it need not pass the end of."""
        if cut.items in (NEW, 0, END):
            return cut
        run = self.subject.plain(self.case, cut.epoch + 1)[rank]
        length = len(run.epochs[-1])
        return Cut(cut.epoch, length if cut.items == LAST else min(cut.items, max(length - 1, 0)))

    def read(self, plans: list[Plan], launch: int) -> list[Run]:
        return self.subject.read(self.case, plans, launch % 2)

    def run(self) -> list[Resumed]:
        subject, case = self.subject, self.case
        places = [[self.place(cut, rank) for cut in case.cuts] for rank in range(case.ranks)]
        whole = Plan(range(self.end_epoch), subject.most_items)
        self.firsts = self.read([whole._replace(saves=(own[0],)) for own in places], 0)
        runs = self.firsts
        resumed: list[list[list[Item]]] = [[[] for _ in whole.epochs] for _ in places]
        self.stage = "in the resumed run, "
        for number, cut in enumerate(case.cuts):
            if not all(run.states for run in runs):
                break
            self.plans = [
                self.plan_leg(own[number:], run.states[0]) for own, run in zip(places, runs)
            ]
            runs = self.read(self.plans, number + 1)
            for epochs, run in zip(resumed, runs):
                for epoch, items in enumerate(run.epochs, cut.epoch):
                    epochs[epoch] += items
        return [
            self.heed_saving(rank, self.compare(rank, own[0], resumed[rank]))
            for rank, own in enumerate(places)
        ]

    def heed_saving(self, rank: int, resumed: Resumed) -> Resumed:
        """The first run is no measure where it differs from one that saves nothing."""
        epoch = self.case.cuts[0].epoch
        plain = self.subject.plain(self.case, epoch + 1)[rank].epochs[-1]
        samples, order = compare_next(
            self.subject, plain, self.firsts[rank].epochs[: epoch + 1][-1]
        )
        if samples.kind in DEFECTS:
            return Resumed(
                samples._replace(text=f"saving disturbs the run that goes on: {samples.text}")
            )
        if order.kind in DEFECTS and (self.case.workers or self.subject.traits.workers) > 1:
            return resumed._replace(order=UNSEEDED, next_order=UNSEEDED)  # its workers race
        if order.kind in DEFECTS:
            return resumed._replace(
                order=order._replace(text=f"in the run that goes on, {order.text}")
            )
        return resumed

    def plan_leg(self, cuts: list[Cut], state: bytes) -> Plan:
        start, subject = cuts[0], self.subject
        done = max(start.items, 0) if start.items != END else 0
        most = subject.most_items if subject.ends else subject.most_items - done
        plan = Plan(range(start.epoch, self.end_epoch), most, state, self.case.epoch_first)
        if len(cuts) == 1:
            return plan
        stop = cuts[1]
        if stop.epoch == start.epoch and stop.items not in (NEW, END):
            stop = Cut(stop.epoch, stop.items - done)
        return plan._replace(
            epochs=range(start.epoch, stop.epoch + 1), saves=(stop,), stops_at_save=True
        )

    def compare(self, rank: int, first_cut: Cut, got: list[list[Item]]) -> Resumed:
        subject, epoch = self.subject, self.last.epoch
        want = self.firsts[rank].epochs + [[]] * self.end_epoch
        if self.last.items >= LAST and len(self.case.cuts) == 1 and got[epoch] and self.follows:
            return self.compare_rolled_over(rank, want[epoch], want[epoch + 1], got[epoch])
        split = max(first_cut.items, 0)
        rest = want[first_cut.epoch][split:]
        samples, order = compare_rest(
            subject, rest, got[first_cut.epoch], want[first_cut.epoch][:split]
        )
        if epoch > first_cut.epoch and samples.kind == "sound":
            samples, order = compare_next(subject, want[epoch], got[epoch])
        if not self.follows:
            return Resumed(samples, order)
        following, next_order = compare_next(subject, want[epoch + 1], got[epoch + 1])
        following, next_order = (in_next_epoch(found) for found in (following, next_order))
        if self.last.items == END and following.kind == "sound":
            text = "the resumed loop first gets an empty epoch, so it must not count that as one"
            following = following._replace(text=text)
        if self.last.items >= LAST:
            return Resumed(gravest([following, samples]), NOT_COMPARED, following, next_order)
        return Resumed(samples, order, following, next_order)

    def compare_rolled_over(
        self, rank: int, this: list[Item], following: list[Item], got: list[Item]
    ) -> Resumed:
        """A state from an epoch's end may also stand for the start of the next."""
        subject = self.subject
        if self.last.items == END and subject.traits.has_set_epoch:
            epochs = range(self.last.epoch + 1, self.end_epoch)
            told = [plan._replace(epochs=epochs) for plan in self.plans]
            got = subject.once(("told", self.case), lambda: self.read(told, 1))[rank].epochs[0]
        samples, order = map(in_next_epoch, compare_next(subject, following, got))
        are_alike = subject.keys(this) == subject.keys(following)
        if (
            self.last.items == END
            or samples.kind != "sound"
            or (order.kind == "sound" and not are_alike)
        ):
            return Resumed(samples, NOT_COMPARED, samples, order)
        if subject.is_seeded and not are_alike and subject.keys(got) == subject.keys(this):
            again = tally([], subject.keys(got), subject.keys(this))
            return Resumed(again._replace(text=f"the whole epoch comes again: {again.text}"))
        if order.kind == "order" or subject.once(("on", self.case), self.have_moved_on)[rank]:
            return Resumed(samples, NOT_COMPARED, samples, order)
        text = (
            "a whole epoch comes, which may be the same one again or the next: a shuffle that "
            "is seeded by the epoch would tell them apart"
        )
        return Resumed(Finding("doubt", text))

    def have_moved_on(self) -> list[bool]:
        """Whether the state is already that after StopIteration, and not the epoch's first."""
        epoch, most = self.last.epoch, self.subject.most_items
        plans = [
            Plan(
                range(epoch + 1),
                most,
                saves=(Cut(epoch, 0), self.place(self.last, r), Cut(epoch, END)),
            )
            for r in range(self.case.ranks)
        ]
        return [run.states[0] != run.states[1] == run.states[2] for run in self.read(plans, 0)]


def in_next_epoch(found: Finding) -> Finding:
    return (
        found._replace(text=f"in the next epoch {found.text}") if found.kind in DEFECTS else found
    )


def try_resume(subject: Subject, case: Case, follows: bool) -> Resumed:
    cuts = " and again ".join(describe_cut(cut, subject.unit) for cut in case.cuts)
    how = f"saved {cuts}" + ", and loaded after set_epoch" * case.epoch_first

    def placed(found: Finding, rank: int | None) -> Finding:
        if found.kind not in (*DEFECTS, "doubt"):
            return found
        return found._replace(text=f"{describe_setting(case, rank)}{how}: {found.text}")

    attempt = Attempt(subject, case, follows)
    try:
        ranks = attempt.run()
    except Stopped as stopped:
        if stopped.cause == "NoState":
            return Resumed(*[Finding("inapplicable", str(stopped))] * 4)
        found = placed(stopped.finding._replace(text=attempt.stage + str(stopped)), None)
        return Resumed(found, NOT_COMPARED, found)
    return Resumed(
        *(gravest([placed(found, rank) for rank, found in enumerate(part)]) for part in zip(*ranks))
    )


def resume(subject: Subject, case: Case, follows: bool = False) -> Resumed:
    follows |= case.cuts[-1].items >= LAST
    resumed: Resumed = subject.once(
        ("resume", case, follows), lambda: try_resume(subject, case, follows)
    )
    return resumed


def resumed_cases(subject: Subject, follows: bool | None = None) -> list[Case]:
    """Those that have been run."""
    return [key[1] for key in subject.memory if key[0] == "resume" and follows in (None, key[2])]


def probe_resume(subject: Subject, case: Case) -> Finding:
    return resume(subject, case).samples


def probe_resumed_order(subject: Subject, case: Case) -> Finding:
    return resume(subject, case).order


def probe_next_epoch(subject: Subject, case: Case) -> Finding:
    return resume(subject, case, follows=True).next_samples


def probe_next_order(subject: Subject, case: Case) -> Finding:
    return resume(subject, case, follows=True).next_order


def probe_set_epoch(subject: Subject, case: Case) -> Finding:
    """It makes no difference whether set_epoch comes before the state is loaded, or after."""
    after, before = (resume(subject, case._replace(epoch_first=first)) for first in (False, True))
    for part in (0, 1):
        for found, other, when in ((after, before, "before"), (before, after, "after")):
            if found[part].kind in DEFECTS and other[part].kind == "sound":
                text = f"{found[part].text}; it is right with set_epoch {when} the state is loaded"
                return found[part]._replace(text=text)
    if after.samples.kind in DEFECTS:
        return Finding("obstacle", "it resumes wrongly in both orders, as other checks show")
    return after.samples
