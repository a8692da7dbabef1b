"""How a trial, or the monitor, reaches a Python script that knows nothing of it.

Either puts this folder first on PYTHONPATH, so every Python process runs this file as it starts,
of whatever version. It imports little, and it runs the sitecustomize that it hides.
"""

import faulthandler
import importlib
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
STACKS_SIGNAL = 61  # as in faults/plan.h
OLDEST_PYTHON = (3, 8)
HOOK_VARIABLES = (
    "LOADERLAB_WATCH",
    "LOADERLAB_VARY",
    "LOADERLAB_SIMULATE_PIN",
    "LOADERLAB_SIMULATE_CUDA",
    "LOADERLAB_WARM",
    "LOADERLAB_TRAPS_SOCKETS",
    "LOADERLAB_URL",
)
stacks_file = -1


def offer_stacks() -> None:
    """The agent asks for them in a hang. A forked child inherits this, even without the GIL."""
    global stacks_file
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    try:
        if stacks_file >= 0:  # that of a fork server
            os.close(stacks_file)
        stacks_file = os.open(os.environ["LOADERLAB_STACKS"], flags, 0o666)
        faulthandler.register(STACKS_SIGNAL, stacks_file)
    except (KeyError, OSError):
        return


def install(name: str, argument: object) -> None:
    """Under a name of their own, since the script may use another version of loaderlab."""
    package = "_loaderlab_injected"
    if package + name in sys.modules:  # this folder is on the path twice
        return
    if package not in sys.modules:
        sys.modules[package] = type(sys)(package)
        sys.modules[package].__path__ = [os.path.join(os.path.dirname(HERE), "loaderlab")]
    importlib.import_module(package + name).install(argument)


def install_monitor() -> None:
    """A real job must run whatever is wrong with this hook."""
    try:
        install("._monitor", os.environ["LOADERLAB_MONITOR"])
    except Exception:
        return


def run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


offer_stacks()
if sys.version_info[:2] >= OLDEST_PYTHON and any(map(os.environ.get, HOOK_VARIABLES)):
    install("._inject", offer_stacks)
if sys.version_info[:2] >= OLDEST_PYTHON:
    install_monitor()
run_hidden_sitecustomize()
