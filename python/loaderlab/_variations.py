"""The settings of `--vary`, and the notes that say what they changed."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from collections.abc import Callable

_told: set[str] = set()
_at_begin: list[Callable[[], None]] = []


def apply(change: Callable[[], None]) -> None:
    """Now, and again where a fork server's copy of this process learns what its trial varies."""
    change()
    _at_begin.append(change)


def begin() -> None:
    for change in _at_begin:
        change()


def wanted(name: str) -> str | None:
    settings = (each.partition("=") for each in os.environ.get("LOADERLAB_VARY", "").split(","))
    return {key: value for key, _, value in settings}.get(name)


def tell(name: str, text: str) -> None:
    """The judge passes no trial whose variations have not all been told of."""
    from . import ledger  # a fork server leaves it to the script to import what this needs

    if text not in _told:
        _told.add(text)
        ledger.note("varied", name=name, text=text)


def tell_setting(name: str, setting: str, old: object, new: object) -> None:
    tell(name, f"{setting} is {new}, as it was" if old == new else f"{setting}: {old} -> {new}")
