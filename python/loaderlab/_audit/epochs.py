"""Epochs are whole, and seeds and epochs change the order of a pipeline that shuffles."""

from __future__ import annotations

import re

from .case import Case, describe_setting
from .finding import Finding, plural
from .pipeline import Plan
from .samples import Item, are_distinct, keys_of, tally
from .shares import common_keys, doubt_part, draws_with_replacement
from .subject import Subject

# Two shuffles of fewer samples are too often alike.
FEWEST_SHUFFLED = 8
TOO_SHORT = Finding("obstacle", f"it takes {FEWEST_SHUFFLED} samples to tell orders apart")
UNSHUFFLED = Finding(
    "inapplicable", "it shows no shuffle: if it has one, number its samples or give it a `seed`"
)


def probe_epoch(subject: Subject, case: Case) -> Finding:
    count = len(subject.samples(subject.epoch))
    if subject.ends:
        batches = f" in {plural(len(subject.epoch), 'batch')}" * subject.is_batched
        return Finding("sound", f"an epoch has {plural(count, 'sample')}{batches}", count)
    seen = f"it had not ended after {plural(subject.items_seen, subject.unit)}"
    used = f"only the first {subject.length} are checked"
    if subject.is_declared_endless:
        return Finding("inapplicable", f"it is endless, so {used}")
    advice = "give it less data, a longer --budget, or --endless if it is never to end"
    return Finding("doubt", f"{seen}, so {used}: {advice}")


def probe_samples(subject: Subject, case: Case) -> Finding:
    wanted, items = subject.samples_given, subject.epoch
    if not subject.ends:
        if subject.items_seen <= wanted or subject.is_declared_endless:
            return Finding("obstacle", "no epoch has ended, so none was counted")
        return Finding("samples", f"it delivers more than {wanted} samples, and has not ended")
    rows = [row for item in items for row in item.rows]
    readings = [subject.samples(items), [item.whole for item in items], rows]
    samples = next((reading for reading in readings if len(reading) == wanted), readings[0])
    is_own = samples is readings[0] and subject.is_identified
    keys = keys_of(samples, subject.fields if is_own else None)
    distinct = list(dict.fromkeys(keys))
    repeats, missing = tally(distinct, keys), wanted - len(distinct)
    is_full = len(keys) == len(items) * subject.batch_size and not subject.traits.keeps_last
    may_drop = (subject.batch_size - 1) * max(subject.traits.workers, 1) if is_full else 0
    if repeats.kind == "sound" and 0 <= missing <= may_drop:
        if not subject.is_identified and not is_own and subject.fields is not None:
            return Finding(
                "doubt", "the count is right, but a repeat would not show: give each sample an ID"
            )
        dropped = f", and drop_last leaves out {missing}" * bool(missing)
        return Finding("sound", f"an epoch has {len(keys)} distinct samples{dropped}", len(keys))
    text = f"an epoch has {plural(len(distinct), 'distinct sample')}, and should have {wanted}"
    return repeats._replace(
        kind="samples",
        text=f"{text}; {repeats.text}" if repeats.text else text,
        lost=max(missing, 0),
        extra=max(-missing, 0),
    )


def probe_second_epoch(subject: Subject, case: Case) -> Finding:
    first, second = [*subject.plain(case, 2)[0].epochs, []][:2]
    if not second and subject.traits.is_iterator:
        return Finding("inapplicable", "it is an iterator, which has one epoch")
    one, other = (keys_of(subject.samples(items), None) for items in (first, second))
    keys = (
        None
        if draws_with_replacement(subject) or not first
        else common_keys(subject, first, second)
    )
    found = tally(*keys) if keys else tally(one, other)
    is_full = len(one) == len(first) * subject.batch_size and not subject.traits.keeps_last
    workers = max(case.workers, subject.traits.workers, 1)
    may_drop = (subject.batch_size - 1) * workers if is_full else 0
    if keys and len(one) == len(other) and found.lost == found.extra > may_drop:
        found = doubt_part(found)
    elif len(one) == len(other) and (found.lost == found.extra or not keys):
        if keys or not are_distinct(one) or are_distinct(other):
            what = "the samples of" if keys and not found.lost else "as many samples as"
            return Finding("sound", f"the second epoch has {what} the first", len(other))
    elif not keys and len(other) > len(one) // 2:
        text = f"its epochs have {len(one)} and {len(other)} samples, which cannot be matched"
        return Finding("doubt", f"{describe_setting(case)}{text}: give each sample an ID")
    return found._replace(text=f"{describe_setting(case)}in the second epoch {found.text}")


def is_same_order(subject: Subject, one: list[Item], other: list[Item]) -> bool:
    keys = common_keys(subject, one, other) if one else None
    return keys is not None and keys[0] == keys[1]


def looks_shuffled(subject: Subject) -> bool:
    """Whether it says so; or its samples are numbered, and the numbers follow no pattern."""
    if subject.traits.says_shuffle:
        return True
    samples = subject.samples(subject.epoch)
    orders = []
    for name in samples[0]:
        labels = [sample.get(name, "") for sample in samples]
        if not all(re.fullmatch(r"-?\d+", label) for label in labels):
            continue
        numbers = list(map(int, labels))
        if len(set(numbers)) > 2 and sorted(numbers) in (numbers, numbers[::-1]):
            return False  # it is sorted by that field, as by length
        if are_distinct(labels):
            steps = [after - before for before, after in zip(numbers, numbers[1:])]
            falls = sum(step < 0 for step in steps) / len(steps)
            if max(numbers) - min(numbers) < 4 * len(numbers):
                orders.append(0.2 < falls < 0.8 and len(set(steps)) > min(len(steps) / 2, 12))
    return bool(orders) and all(orders)


def seeds_matter(subject: Subject, case: Case) -> bool:
    plans = [Plan(range(1), subject.most_items)] * case.ranks
    usual = subject.plain(case)[0].epochs[0]
    return "seed" in subject.parameters and subject.once(
        ("seeds", case),
        lambda: any(
            not is_same_order(subject, usual, subject.read(case, plans, seed=seed)[0].epochs[0])
            for seed in (1, 2)
        ),
    )


def epochs_matter(subject: Subject, case: Case) -> bool:
    """On every rank whose share is long enough to tell."""
    return all(
        len(run.epochs) > 1 and not is_same_order(subject, *run.epochs)
        for run in subject.plain(case, 2)
        if len(subject.samples(run.epochs[0])) >= FEWEST_SHUFFLED // 2
    )


def probe_seeds(subject: Subject, case: Case) -> Finding:
    count = len(subject.samples(subject.epoch))
    if count < FEWEST_SHUFFLED:
        return TOO_SHORT
    if subject.fields == [] and not subject.is_seeded:
        return Finding(
            "doubt",
            "with one seed, its samples differ from run to run: seed them, or give each an ID",
        )
    if not subject.is_seeded:
        if subject.traits.workers > 1:
            return Finding("doubt", "with one seed its order varies, which its workers may cause")
        return Finding("order", "with one seed, two runs have different orders", count)
    if seeds_matter(subject, case):
        return Finding("sound", "a seed gives one order, and another seed another", count)
    by_epoch = bool(subject.second_epoch()) and epochs_matter(subject, Case())
    if by_epoch or looks_shuffled(subject) or (case != Case() and seeds_matter(subject, Case())):
        text = "it shuffles, but three seeds give the same order"
        return Finding("order", describe_setting(case) + text, count)
    return UNSHUFFLED


def probe_epoch_order(subject: Subject, case: Case) -> Finding:
    count = len(subject.samples(subject.epoch))
    if count < FEWEST_SHUFFLED * (1 + (case.ranks > 1)):
        return TOO_SHORT
    first, second = subject.plain(Case(), 2)[0].epochs
    if common_keys(subject, first, second) is None and not draws_with_replacement(subject):
        return Finding(
            "obstacle",
            "its samples change with the epoch, so their order is not known: give each an ID",
        )
    by_epoch = epochs_matter(subject, Case())
    shuffles = (
        by_epoch
        or not subject.is_seeded
        or seeds_matter(subject, Case())
        or looks_shuffled(subject)
    )
    if not shuffles:
        return UNSHUFFLED
    if epochs_matter(subject, case):
        later = subject.plain(case, 3)[0].epochs[1:] if case == Case() else []
        if len(later) == 2 and is_same_order(subject, *later):
            return Finding("order", "it shuffles, but epochs 1 and 2 have the same order", count)
        return Finding("sound", "each epoch has an order of its own", count)
    if not by_epoch and not subject.traits.has_set_epoch:
        return Finding("inapplicable", "it has one order, and no set_epoch to change that")
    told = ", in spite of set_epoch" * subject.traits.has_set_epoch
    return Finding(
        "order",
        f"{describe_setting(case)}it shuffles, but epochs 0 and 1 have the same order{told}",
        count,
    )
