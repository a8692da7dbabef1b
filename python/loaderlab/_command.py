"""Finds the loaderlab command, and spells keywords as its options."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping

from ._installation import PREFIX


def find_command() -> str | None:
    return shutil.which("loaderlab", path=os.path.join(PREFIX, "bin")) or shutil.which("loaderlab")


def flags_of(name: str, value: object) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    values = value if isinstance(value, (list, tuple)) else [value]
    return [f"{flag}={item}" for item in values]
