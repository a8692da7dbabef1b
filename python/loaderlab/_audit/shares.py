"""Ranks and workers share out the epoch that one process delivers."""

from __future__ import annotations

from .case import Case, describe_setting
from .finding import Finding, plural
from .pipeline import Run
from .samples import Item, are_distinct, keys_of, tally
from .subject import Subject


def common_keys(
    subject: Subject, want: list[Item], got: list[Item]
) -> tuple[list[str], list[str]] | None:
    """Both by the fields that tell samples apart; None if there are no such.

    Padding, or a draw that is seeded by the epoch, the rank or the worker, may lawfully change a
    field. And where drop_last drops other samples, less than a batch of them is new.
    """
    one, other = subject.samples(want), subject.samples(got)

    def is_shared(fields: list[str] | None) -> bool:
        return len(set(keys_of(other, fields)) - set(keys_of(one, fields))) < subject.batch_size

    # Forks draw alike, so a random field may agree though the samples do not.
    steady = subject.fields if subject.is_identified else None
    if is_shared(steady):
        return keys_of(one, steady), keys_of(other, steady)
    names = steady or sorted(one[0])
    shared = [name for name in names if is_shared([name])]
    for fields in (shared, *([name] for name in shared)):
        if fields and is_shared(fields) and are_distinct(keys_of(one, fields)):
            return keys_of(one, fields), keys_of(other, fields)
    # An ID is a number or a short text, and no draw gives most of them again.
    for name in names:
        wanted, came = keys_of(one, [name]), keys_of(other, [name])
        is_plain = not any(sample.get(name, "#").startswith("#") for sample in one)
        if is_plain and are_distinct(wanted) and 2 * len(set(wanted) & set(came)) > len(wanted):
            return wanted, came
    return None


def doubt_part(found: Finding) -> Finding:
    """For as many new samples as there are missing ones, beyond what drop_last explains."""
    why = "which is right only if it means to take a random part of its data"
    return Finding("doubt", f"{found.text}, {why}: audit it on all of that", found.compared)


def draws_with_replacement(subject: Subject) -> bool:
    first, second = subject.keys(subject.epoch), subject.keys(subject.second_epoch())
    whole = keys_of(subject.samples(subject.epoch), None)
    varies = not subject.is_identified or (bool(second) and sorted(first) != sorted(second))
    return varies and not are_distinct(whole)


def compare_shares(
    subject: Subject, want: list[Item], got: list[Item], step: int, pads: bool
) -> Finding:
    """Padding and drop_last may round the epoch to a multiple of `step`."""
    count, total = len(subject.samples(want)), len(subject.samples(got))
    least = count // step * step
    keys = None if draws_with_replacement(subject) else common_keys(subject, want, got)
    if keys is None:
        most = -(-(count + subject.batch_size - 1) // step) * step
        came = keys_of(subject.samples(got), None)
        if are_distinct(keys_of(subject.samples(want), None)) and len(came) - len(set(came)) >= max(
            step, 1
        ):
            return tally(list(dict.fromkeys(came)), came)
        if not least <= total <= most and subject.is_steady_in_length:
            text = f"{plural(total, 'sample')} came, and should be {count}"
            return Finding("samples", text, total, max(count - total, 0), max(total - count, 0))
        text = "its samples cannot be matched with one process's: give each sample an ID"
        return Finding("doubt", text, total)
    found = tally(*keys)
    may_have_dropped = count % subject.batch_size == 0
    if found.extra >= subject.batch_size:
        return doubt_part(found) if found.lost == found.extra and not found.repeated else found
    if found.kind == "sound" or (found.extra and not may_have_dropped):
        return found
    if not found.repeated and total >= least:
        return Finding("sound", f"up to {max(count - total, 0)} dropped" * (total < count), total)
    if pads and not found.lost and total <= -(-(count + found.extra) // step) * step:
        return Finding("sound", f"up to {found.repeated} repeated as padding", total)
    return found


def joined(runs: list[Run], epoch: int) -> list[Item]:
    return [item for run in runs for items in run.epochs[epoch : epoch + 1] for item in items]


def in_setting(found: Finding, case: Case, more: str = "") -> Finding:
    return (
        found
        if found.kind == "sound"
        else found._replace(text=describe_setting(case) + more + found.text)
    )


def probe_workers(subject: Subject, case: Case) -> Finding:
    got = joined(subject.plain(case), 0)
    # Each worker of a stream drops a last batch of its own.
    is_full = len(subject.samples(got)) == len(got) * subject.batch_size
    count = len(subject.samples(subject.epoch))
    keeps_last = subject.traits.keeps_last or count < len(subject.epoch) * subject.batch_size
    drops = is_full and subject.batch_size > 1 and not keeps_last
    found = compare_shares(subject, subject.epoch, got, 1, pads=False)
    if (
        drops
        and found.lost
        and not found.repeated
        and 0 < count - found.compared <= (case.workers - 1) * subject.batch_size
    ):
        return Finding("sound", f"up to {count - found.compared} dropped", found.compared)
    return in_setting(found, case)


def share_out(subject: Subject, case: Case, epoch: int) -> Finding:
    runs = subject.plain(case, epoch + 1)
    lengths = {len(joined([run], epoch)) for run in runs}
    # Dropping and padding serve to keep ranks even, and are no excuse where they are not.
    step = case.ranks * subject.batch_size * max(runs[0].traits.workers, case.workers, 1)
    want = subject.second_epoch() if epoch else subject.epoch
    found = compare_shares(
        subject, want, joined(runs, epoch), step if len(lengths) == 1 else 1, True
    )
    return in_setting(found, case, f"in epoch {epoch}, " * bool(epoch))


def probe_ranks(subject: Subject, case: Case) -> Finding:
    if subject.ends:
        return share_out(subject, case, 0)
    first, second = (
        keys_of(subject.samples(r.epochs[0]), subject.fields or None)
        for r in subject.plain(case)[:2]
    )
    if first != second or len(set(first)) < 2:
        return Finding("obstacle", "its ranks differ, but no epoch has ended for them to share out")
    text = f"ranks 0 and 1 deliver the same {plural(len(first), 'sample')}, in the same order"
    return in_setting(Finding("samples", text, len(first), repeated=len(first)), case)


def probe_ranks_later(subject: Subject, case: Case) -> Finding:
    return share_out(subject, case, 1)


def probe_even_ranks(subject: Subject, case: Case) -> Finding:
    shares = [run.epochs[0] for run in subject.plain(case)]
    steps, sizes = [len(items) for items in shares], [len(subject.samples(s)) for s in shares]
    if len(set(steps)) == 1:
        return Finding("sound", "", sum(sizes))
    wholes = [
        keys_of([item.whole for item in s], None)
        for s in (subject.epoch, joined(subject.plain(case), 0))
    ]
    is_by_items = not subject.traits.batch_size and sorted(wholes[0]) == sorted(wholes[1])
    if max(sizes) - min(sizes) <= 1 or (is_by_items and max(steps) - min(steps) == 1):
        text = "an odd sample gives some ranks a step more, which collectives must allow for"
        return Finding("sound", text, sum(sizes))
    text = (
        f"the ranks take {', '.join(map(str, steps))} steps, so a collective operation would hang"
    )
    return in_setting(Finding("uneven", text, sum(sizes)), case)
