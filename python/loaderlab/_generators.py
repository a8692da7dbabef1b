"""Finds the random generators that a dataset draws from, and seeds, saves and restores them."""

from __future__ import annotations

import collections
import functools
import itertools
import random
import sys
from collections.abc import Callable, Iterable
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

# A dataset may hold millions of objects, and its generators lie near the top.
_MOST_OBJECTS = 5000
_MOST_ITEMS = 64


class Generator(NamedTuple):
    seed: Callable[[int], object]
    save: Callable[[], Any]
    restore: Callable[[Any], object]
    name: str = ""


def _of_bits(bits: Any) -> Generator:
    def restore(state: Any) -> None:
        bits.state = state

    return Generator(lambda seed: restore(type(bits)(seed).state), lambda: bits.state, restore)


def _as_generator(value: Any) -> Generator | None:
    kind = type(value)
    numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
    if issubclass(kind, random.Random) and kind.seed is random.Random.seed:
        return Generator(value.seed, value.getstate, value.setstate)
    if numpy and issubclass(kind, numpy.RandomState):
        if not isinstance(value._bit_generator, numpy.MT19937):
            return _of_bits(value._bit_generator)
        return Generator(lambda seed: value.seed(seed % 2**32), value.get_state, value.set_state)
    if numpy and issubclass(kind, numpy.Generator):
        return _of_bits(value.bit_generator)
    if torch and issubclass(kind, torch.Generator):
        return Generator(value.manual_seed, value.get_state, value.set_state)
    return None


def global_generators() -> list[Generator]:
    values = [vars(random)["_inst"], sys.modules["torch"].default_generator]
    if "numpy" in sys.modules:  # which imports this part only when it is first used
        values.append(sys.modules["numpy"].random.mtrand._rand)
    found = zip(("Python", "PyTorch", "NumPy"), map(_as_generator, values))
    return [each._replace(name=f"{owner}'s global generator") for owner, each in found if each]


def _used_by(function: FunctionType) -> Iterable[Any]:
    """The variables that its code names."""
    yield from (function.__globals__.get(name) for name in function.__code__.co_names)
    yield from function.__defaults__ or ()
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not yet assigned
            continue


def _parts(value: Any) -> Iterable[Any]:
    """By types alone, so that no property or __getattr__ of the script's runs."""
    kind = type(value)
    if issubclass(kind, dict):
        return itertools.islice(dict.values(value), _MOST_ITEMS)
    if kind in (list, tuple):
        return itertools.islice(value, _MOST_ITEMS)
    if kind is FunctionType:
        return _used_by(value)
    if kind is MethodType:
        return value.__self__, value.__func__
    if kind is functools.partial:
        return value.func, value.args, value.keywords
    if issubclass(kind, ModuleType) or (kind.__module__ == "builtins" and kind is not type):
        return ()
    if issubclass(kind, type):
        return *vars(value).values(), *value.__bases__
    try:
        return *object.__getattribute__(value, "__dict__").values(), kind
    except AttributeError:
        return ()


def generators_of(dataset: object) -> list[Generator]:
    """The global ones, then those in its attributes and in the variables that its code uses."""
    found = global_generators()
    seen = {id(dataset): dataset}
    queue = collections.deque([(dataset, "")])
    while queue:
        value, holder = queue.popleft()
        generator = _as_generator(value)
        if generator:
            found.append(generator._replace(name=f"a {type(value).__name__} of {holder}"))
        elif type(value) is FunctionType:
            holder = value.__qualname__
        elif isinstance(value, type):
            holder = value.__name__
        elif type(value).__module__ != "builtins":
            holder = type(value).__name__
        for part in () if generator else _parts(value):
            is_plain = part is None or type(part) in (str, int, float, bool, bytes)
            if not is_plain and id(part) not in seen and len(seen) < _MOST_OBJECTS:
                seen[id(part)] = part
                queue.append((part, holder))
    return found


def snapshot(generators: list[Generator]) -> Callable[[], None]:
    """Returns a function that takes them back to their present state."""
    states = [generator.save() for generator in generators]

    def restore() -> None:
        for generator, state in zip(generators, states):
            generator.restore(state)

    return restore


def leap() -> None:
    """Moves Python's and NumPy's global generators far from their present place, by that alone.

    PyTorch's moves with each new iterator, and scripts read the seed that it was given.
    """
    random.seed(random.getrandbits(64))
    if "numpy" in sys.modules:
        numpy = sys.modules["numpy"].random
        numpy.seed(numpy.randint(2**32))
