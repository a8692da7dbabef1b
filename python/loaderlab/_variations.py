"""The settings of `--vary`, and the notes that say what they changed."""

from __future__ import annotations

import os

from . import ledger

_told: set[str] = set()


def wanted(name: str) -> str | None:
    settings = (each.partition("=") for each in os.environ.get("LOADERLAB_VARY", "").split(","))
    return {key: value for key, _, value in settings}.get(name)


def tell(name: str, text: str) -> None:
    """The judge passes no trial whose variations have not all been told of."""
    if text not in _told:
        _told.add(text)
        ledger.note("varied", name=name, text=text)


def tell_setting(name: str, setting: str, old: object, new: object) -> None:
    tell(name, f"{setting} is {new}, as it was" if old == new else f"{setting}: {old} -> {new}")
