"""Puts a loop behind a framework's iterators, which stay the objects that they were.

cloudpickle copies a script's own classes with our wrappers in them, and with the globals that
those name. So the wrappers name only functions and modules, which it does not copy.
"""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Generator
from types import FunctionType, GeneratorType
from typing import Any

from . import _hooks, _nesting
from ._loop import Loop, Pass

_MARK = "_loaderlab_wraps"
_loops: dict[int, Loop] = {}  # by the iterator's id


def loop_of(iterator: object) -> Loop | None:
    return _loops.get(id(iterator))


def wrap(kind: type, name: str, call: Callable[..., Any], *first: object) -> None:
    """Makes that method `call(*first, real, self, ...)`, once, in the class that defines it."""
    owner = next((base for base in kind.__mro__ if name in vars(base)), object)
    real: Any = vars(owner).get(name)
    if not isinstance(real, FunctionType) or call.__name__ in vars(real).get(_MARK, ()):
        return

    @functools.wraps(real)
    def method(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return call(*first, real, self, *args, **kwargs)

    vars(method)[_MARK] = (*vars(real).get(_MARK, ()), call.__name__)
    setattr(owner, name, method)


def for_subclasses(base: Any, patch: Callable[[type], None]) -> None:
    """Patches that class and all below it, present and future."""
    own = vars(base).get("__init_subclass__")

    def notice(kind: Any, /, **kwargs: Any) -> None:
        (own.__get__(None, kind) if own else super(base, kind).__init_subclass__)(**kwargs)
        with _hooks.guard:
            patch(kind)

    base.__init_subclass__ = classmethod(notice)
    kinds = [base]
    for kind in kinds:
        patch(kind)
        kinds += type.__subclasses__(kind)


def call_inside(real: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """For a method that may iterate or start workers, but gives the script no batch."""
    with _hooks.inside:
        return real(*args, **kwargs)


def call_next(real: Callable[..., Any], iterator: object, /, *args: Any, **kwargs: Any) -> Any:
    loop = loop_of(iterator)
    if loop is None:
        return real(iterator, *args, **kwargs)
    return loop.take(iterator, lambda each: real(each, *args, **kwargs))


def call_reset(real: Callable[..., Any], iterator: object, /, *args: Any, **kwargs: Any) -> Any:
    """A loader may reset itself as its epoch ends, which must not hide that end."""
    loop = loop_of(iterator) if _hooks.is_watching() else None
    result = call_inside(real, iterator, *args, **kwargs)
    if loop:
        loop.rewind()
    return result


def call_restore(real: Callable[..., Any], iterator: object, /, *args: Any, **kwargs: Any) -> Any:
    result = call_inside(real, iterator, *args, **kwargs)
    if loop := loop_of(iterator):
        loop.resume()
    return result


def _attach(iterator: object, loop: Loop, methods: dict[str, Callable[..., Any]]) -> None:
    if id(iterator) not in _loops:
        weakref.finalize(iterator, _loops.pop, id(iterator), None)
    _loops[id(iterator)] = loop
    for name, call in methods.items():
        wrap(type(iterator), name, call)


def _through(loop: Loop, source: Generator[Any, Any, Any]) -> Generator[Any, None, None]:
    try:
        while True:
            yield loop.take(source, next)
    except StopIteration:
        return
    finally:
        source.close()  # maybe as Python exits, when our modules are empty


def call_iter(
    describe: Callable[[Any], Pass | None],
    methods: dict[str, Callable[..., Any]],
    real: Callable[..., Any],
    loader: object,
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """For a method that returns an iterator. `methods` are the iterator's, and how to call each."""
    plan = None
    with _hooks.guard:
        plan = describe(loader) if _nesting.is_outermost() else None
    if plan is None and _hooks.is_watching():
        return real(loader, *args, **kwargs)
    iterator = call_inside(real, loader, *args, **kwargs)
    with _hooks.guard:
        if plan and isinstance(iterator, GeneratorType):
            outer: Any = _through(Loop(loader, plan), iterator)
            outer.__name__, outer.__qualname__ = iterator.__name__, iterator.__qualname__
            return outer
        if plan and isinstance(getattr(type(iterator), "__next__", None), FunctionType):
            _attach(iterator, Loop(loader, plan), methods)
    return iterator


def call_init(
    describe: Callable[[Any], Pass],
    methods: dict[str, Callable[..., Any]],
    real: Callable[..., Any],
    loader: object,
    /,
    *args: Any,
    **kwargs: Any,
) -> None:
    """For a loader that is its own iterator."""
    call_inside(real, loader, *args, **kwargs)
    with _hooks.guard:
        if _nesting.is_outermost():
            _attach(loader, Loop(loader, describe(loader)), methods)
