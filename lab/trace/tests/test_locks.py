"""--trace-cuda must not hang, whatever lock another thread holds, and must still name the line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from base.tests.places import BUILD, ENVS, LOADERLAB, missing

# Every function is looked up first, since dlsym needs the linker's lock.
SCRIPT = """\
import ctypes, sys, threading
lock, where, library, opened = sys.argv[1:]
free = ctypes.CDLL(library)
work, await_worker, libc = free.work_until_released, free.await_worker, ctypes.CDLL(None)
holding_gil = ctypes.PyDLL(library)
hold = getattr(holding_gil, lock)
class Größe:
    def __init__(self): größe_日本()
def größe_日本():
    work()
if where == "python":
    threading.Thread(target=lambda: Größe()).start()
else:
    libc.pthread_create(ctypes.byref(ctypes.c_void_p()), None, work, None)
await_worker()
hold(opened.encode())
"""
LOCKS = {"GIL": "hold", "linker": "hold_linker", "list of libraries": "hold_library_list"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locks")
    compile_library = ["cc", "-g", "-shared", "-fPIC", "-D_GNU_SOURCE", "-Wl,-z,now", "-o"]
    driver = BUILD / "lib/loaderlab/cuda-empty/libcuda.so.1"
    source, holder = Path(__file__).with_name("lock_holder.c"), folder / "holder.so"
    subprocess.run([*compile_library, holder, source, driver], check=True)
    opened = folder / "opened.c"
    opened.write_text("void hold(void); __attribute__((constructor)) void run(void) { hold(); }")
    subprocess.run([*compile_library, folder / "opened.so", opened, holder], check=True)
    (folder / "né 😀.py").write_text(SCRIPT)
    return folder


def trace(folder, python, lock, where):
    script = folder / "né 😀.py"
    return run_traced(folder, python, script, LOCKS[lock], where, "./holder.so", "./opened.so")


def run_traced(folder, *words):
    record = folder / "record.json"
    options = ["--trace-cuda", "--stall", "20s", "--json", record, "--env", "LC_ALL=C.UTF-8"]
    subprocess.run([LOADERLAB, "run", *options, "--", *words], cwd=folder, check=False)
    record = json.loads(record.read_text())
    assert record["outcome"] == "ok"
    (initialisation,), (fork,) = (record["cuda_trace"][k] for k in ("initialisations", "forks"))
    return initialisation, fork


def assert_names_python_line(folder, python, lock):
    script = folder / "né 😀.py"
    for event in trace(folder, python, lock, "python"):
        assert event["where"] == f"{script}:10 in größe_日本"
        assert event["stack"][1:3] == [f"{script}:8 in __init__", f"{script}:12 in <lambda>"]


@pytest.mark.parametrize("lock", LOCKS)
def test_the_python_line_is_named_whatever_is_held(folder, lock):
    assert_names_python_line(folder, sys.executable, lock)


# Between them they have each way of reading the stack.
@pytest.mark.parametrize("release", ["3.10", "3.14", "3.14t", "3.15"])
def test_and_on_other_pythons(folder, release):
    python = ENVS / "pythons" / release / "bin/python"
    if not python.exists():
        missing("needs other Pythons: run ci/peers pythons")
    assert_names_python_line(folder, python, "GIL")


@pytest.mark.parametrize("lock", ["linker", "list of libraries"])
def test_and_in_a_child_that_was_forked_while_a_lock_was_held(folder, lock):
    source = f"""if True:
        import ctypes, os, threading
        free = ctypes.CDLL("./holder.so")
        await_holder, initialise = free.await_holder, free.cuInit
        threading.Thread(target=free.{LOCKS[lock]}, args=[b"./opened.so"]).start()
        await_holder()
        if os.fork() == 0:
            initialise(0)
            if os.fork() == 0:
                os._exit(0)
        os._exit(os.wait()[1])
    """
    places = [event["where"] for event in run_traced(folder, sys.executable, "-c", source)]
    assert places == ["<string>:8 in <module>", "<string>:9 in <module>"]


def test_a_thread_that_is_not_pythons_has_its_c_line_named(folder):
    initialisation, _ = trace(folder, sys.executable, "GIL", "native")
    assert "lock_holder.c:" in initialisation["where"]
    assert initialisation["where"].endswith(" in work_until_released")


def test_native_frames_are_given_up_rather_than_waited_for(folder):
    initialisation, _ = trace(folder, sys.executable, "linker", "native")
    assert initialisation["where"] == "an unknown place"
