"""Makes a watched script draw the same numbers in the trial as in its control.

Where Python, NumPy or PyTorch would seed a generator from the system, it gets a seed that depends
only on `--seed`, the rank, the process and the package that asks. So generators that would differ
from each other still do, and seeds that the script gives are left alone. `os.urandom`, `secrets`
and the names of temporary files stay random.
"""

from __future__ import annotations

import functools
import hashlib
import os
import random
import sys

from ._imports import after_import

TYPE_CHECKING = False  # typing is slow to import, and every Python process of the trial runs this
if TYPE_CHECKING:
    from typing import Any

_RANK_VARIABLES = ("RANK", "LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID")
# Their generators of Python's only name files, and two processes must not choose one name.
_NAMERS = ("tempfile", "datasets")


def derive(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "big") >> 1


def is_wanted() -> bool:
    return bool(os.environ.get("LOADERLAB_PIN"))


def may_restart() -> bool:
    """Under --restart, in the control too. A sample must then draw alike in every epoch and run."""
    return bool(os.environ.get("LOADERLAB_RESTART"))


def _run() -> list[str]:
    """A job that is started again gets other seeds from the system, and so it does from us."""
    return os.environ.get("LOADERLAB_RUN", "").split()


def _rank() -> str:
    return next(filter(None, map(os.environ.get, _RANK_VARIABLES)), "0")


class Entropy:
    """The source of seeds for one process, or for one sample."""

    def __init__(self, *key: object) -> None:
        self._key = derive(*map(os.environ.get, ("LOADERLAB_PIN", "LOADERLAB_RESEED")), *key)
        self._counts: dict[str, int] = {}

    def take(self, asker: str) -> int:
        self._counts[asker] = count = self._counts.get(asker, 0) + 1
        return derive(self._key, asker, count)


_entropy = Entropy(_rank(), *_run())


def use_entropy(entropy: Entropy) -> Entropy:
    """Returns the one that was in use."""
    global _entropy
    before, _entropy = _entropy, entropy
    return before


def take_seed(asker: str) -> int:
    """For a framework that seeds itself from the system. It is positive, and fits 31 bits."""
    return 1 + _entropy.take(asker) % (2**31 - 1)


def _asking_package() -> str:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "random"):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _pin_python() -> None:
    real_seed = random.Random.seed
    next_fork = 0

    @functools.wraps(real_seed)
    def seed(self: random.Random, a: Any = None, *args: Any, **kwargs: Any) -> None:
        if a is None and (asker := _asking_package()) not in _NAMERS:
            a = _entropy.take(asker)
        elif isinstance(a, int) and a > 10**18 and _asking_package() == "webdataset":
            a = _entropy.take("webdataset")  # its shuffle is seeded by the clock, in nanoseconds
        real_seed(self, a, *args, **kwargs)

    def branch() -> None:
        use_entropy(Entropy(next_fork))
        random.seed(_entropy.take("global"))  # Python has just seeded it anew, from the system

    def count_fork() -> None:
        nonlocal next_fork
        next_fork = _entropy.take("fork")

    random.Random.seed = seed  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed
    os.register_at_fork(before=count_fork, after_in_child=branch)


def _pin_numpy(bit_generator: Any) -> None:
    """Every unseeded generator of NumPy's gets its seed from this function."""
    bit_generator.randbits = lambda bits: _entropy.take(_asking_package())


def _pin_torch(torch: Any) -> None:
    def seed() -> int:
        number = _entropy.take(_asking_package())
        torch.manual_seed(number)
        return number

    torch.seed = torch.random.seed = functools.wraps(torch.seed)(seed)


def _seed_torch(torch: Any) -> None:
    torch.default_generator.manual_seed(_entropy.take("global torch"))


def _pin_spawned(spawn: Any) -> None:
    """A spawned process starts as its parent did, until it learns its name."""
    real_prepare = spawn.prepare

    @functools.wraps(real_prepare)
    def prepare(data: dict[str, Any]) -> None:
        use_entropy(Entropy(_rank(), data.get("name"), *_run()))
        random.seed(_entropy.take("global"))
        real_prepare(data)

    spawn.prepare = prepare


def _pin(seeds_imported: bool) -> None:
    """`seeds_imported`: also the global generators of the modules that are there already."""
    if not is_wanted() or hasattr(random.Random.seed, "__wrapped__"):
        return
    _pin_python()
    if seeds_imported:
        random.seed(_entropy.take("global"))
    if seeds_imported and "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(_entropy.take("global numpy") % 2**32)
    if seeds_imported or "torch" not in sys.modules:
        after_import("torch", _seed_torch)
    after_import("torch", _pin_torch)
    after_import("numpy.random.bit_generator", _pin_numpy)
    after_import("multiprocessing.spawn", _pin_spawned)


def _vary_hash_order() -> None:
    """Ranks differ in it, and some scripts go wrong by that. Python reads it only as it starts."""
    ours = os.environ.get("LOADERLAB_HASH_SEED")
    first = 1 + 10_000 * sum(map(int, _run()))
    wanted = str(first + int(_rank())) if _rank().isdigit() else ours
    if wanted and ours != wanted and ours == os.environ.get("PYTHONHASHSEED"):
        with open("/proc/self/cmdline", "rb") as words:
            command = words.read().split(b"\0")[:-1]
        os.environ.update(PYTHONHASHSEED=wanted, LOADERLAB_HASH_SEED=wanted)
        os.execv(sys.executable, command)


def pin_at_start() -> None:
    if os.environ.get("LOADERLAB_HASH_SEED"):
        _vary_hash_order()
    _pin(seeds_imported=True)


def pin_at_import() -> None:
    """For `watch`. The script may have seeded by now, and its ranks may rely on one seed."""
    _pin(seeds_imported=not any(map(os.environ.get, _RANK_VARIABLES)))
