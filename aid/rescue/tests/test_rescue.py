"""The launcher and the keeper."""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from aid.rescue.tests.rescued import LOADERLAB, in_shm, program, rescue, run
from base.tests.places import BUILD, ENVS, missing


def test_objects_behave_as_in_dev_shm_where_there_is_none(tmp_path):
    objects = BUILD / "tests/posix_objects"
    in_shm("1m", objects)
    in_shm("none", objects, status=1)
    in_shm("none", LOADERLAB, "rescue", "--", objects)
    run(LOADERLAB, "rescue", "--dir", tmp_path, "--", objects)


@pytest.mark.parametrize(
    "library",
    ["librescue.so", "libtrace-cuda.so", "libinterpose-cuda.so", "cuda-empty/libcuda.so.1"],
)
def test_preloaded_libraries_need_nothing_newer_than_glibc_2_17(library):
    symbols = run("objdump", "-Tp", BUILD / "lib/loaderlab" / library).stdout
    versions = re.findall(r"GLIBC_(\S+?)\)?\s", symbols)
    assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 17)
    needed = {"libc.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
    assert {n for n in re.findall(r"NEEDED\s+(\S+)", symbols) if not n.startswith("ld-")} == needed


def test_it_works_on_glibc_2_17_itself(tmp_path):
    root = next((ENVS / "glibc-2.17").glob("*/sysroot"), None)
    if not root:
        missing("needs glibc 2.17: run ci/peers glibc-2.17")
    libraries, old = root / "lib64", tmp_path / "old"
    run(
        *(
            "cc",
            f"--sysroot={root}",
            f"-B{root}/usr/lib64",
            f"-L{libraries}",
            f"-L{root}/usr/lib64",
        ),
        *(Path(__file__).with_name("old_program.c"), "-o", old, "-lrt", "-lpthread"),
        f"-Wl,--dynamic-linker={libraries}/ld-2.17.so,--disable-new-dtags,-rpath={libraries}",
    )
    trial = [LOADERLAB, "run", "--trace-cuda", "--", LOADERLAB, "rescue", "--", old]
    result = subprocess.run(trial, capture_output=True, text=True)
    assert "it never initialised CUDA" in result.stdout
    assert result.stderr == "glibc 2.17: /memfd:torch_old (deleted)\n"


def test_only_loaders_names_are_moved_unless_asked():
    source = """
        for name in "torch_1", "mx_1", "psm_1", "nccl-1", "own_1":
            create(f"/{name}")
        print("left:", *sorted(os.listdir("/dev/shm")), end=".\\n")
        for name in os.listdir("/dev/shm"):
            shm_unlink(name)
    """
    for options, left in [([], " nccl-1 own_1"), (["--also", "/own_"], " nccl-1"), (["--all"], "")]:
        result = in_shm("1m", LOADERLAB, "rescue", *options, "--", *program(source))
        assert f"left:{left}." in result.stderr


def test_an_object_made_outside_the_rescue_is_still_found():
    source = """
        Path("/dev/shm/torch_1").write_text("outside")
        assert os.read(shm_open("/torch_1", os.O_RDONLY), 9) == b"outside"
        shm_unlink("/torch_1")
    """
    in_shm("1m", LOADERLAB, "rescue", "--", *program(source))


def test_a_name_taken_outside_the_rescue_gets_no_second_object():
    outside = """
        import ctypes
        os.write(create("/torch_1"), b"outside")
        assert ctypes.CDLL(None).sem_open(b"/mp-1", os.O_CREAT, 0o600, 5)
        os.execv(sys.argv[1], sys.argv[1:])
    """
    inside = """
        import ctypes
        assert problem(create, "/torch_1") == "FileExistsError"
        assert os.read(shm_open("/torch_1", os.O_RDWR | os.O_CREAT), 9) == b"outside"
        libc, value = ctypes.CDLL(None), ctypes.c_int()
        libc.sem_open.restype = ctypes.POINTER(ctypes.c_int)
        assert not libc.sem_open(b"/mp-1", os.O_CREAT | os.O_EXCL, 0o600, 0)
        libc.sem_getvalue(libc.sem_open(b"/mp-1", os.O_CREAT, 0o600, 0), ctypes.byref(value))
        assert value.value == 5
        shm_unlink("/torch_1")
        libc.sem_unlink(b"/mp-1")
    """
    in_shm("1m", *program(outside), LOADERLAB, "rescue", "--", *program(inside))


def test_pythons_queues_work_without_dev_shm():
    source = """
        import multiprocessing
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(1) as pool:
                assert pool.map(abs, [-1]) == [1]
    """
    in_shm("ro", *program(source), status=1)
    in_shm("ro", LOADERLAB, "rescue", "--", *program(source))


def test_pythons_shared_memory_works_without_dev_shm():
    source = """
        from multiprocessing.shared_memory import SharedMemory
        block = SharedMemory(create=True, size=1 << 20)
        if os.fork() == 0:
            again = SharedMemory(block.name)
            again.buf[-1] = 7
            os._exit(0)
        os.wait()
        assert block.buf[-1] == 7
        block.unlink()
        assert problem(SharedMemory, block.name) == "FileNotFoundError"
    """
    in_shm("none", *program(source), status=1)
    assert "Warning" not in in_shm("none", LOADERLAB, "rescue", "--", *program(source)).stderr


@pytest.mark.parametrize("shm", ["none", "ro"])
def test_pythons_shared_values_work_without_a_usable_dev_shm(shm):
    source = "import multiprocessing; assert multiprocessing.Value('i', 7, lock=False).value == 7"
    in_shm(shm, *program(source), status=1)
    in_shm(shm, LOADERLAB, "rescue", "--", *program(source))


def test_pythons_resource_tracker_unlinks_what_a_killed_program_leaves():
    source = """
        from multiprocessing.shared_memory import SharedMemory
        block = SharedMemory(create=True, size=1)
        print(os.readlink(f"/proc/self/fd/{block._fd}"), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    result = run(LOADERLAB, "rescue", "--", *program(source), status=-signal.SIGKILL)
    assert result.stdout.startswith("/memfd:psm_")
    assert "1 leaked shared_memory objects" in result.stderr
    assert "No such file" not in result.stderr


def test_a_child_without_proc_shares_the_names():
    inside = """
        assert os.read(shm_open("/torch_1", os.O_RDONLY), 9) == b"outer"
        os.write(create("/torch_2"), b"inner")
    """
    outside = """
        os.write(create("/torch_1"), b"outer")
        subprocess.run(sys.argv[1:], check=True)
        assert os.read(shm_open("/torch_2", os.O_RDONLY), 9) == b"inner"
    """
    without_proc = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", "/proc"]
    run(LOADERLAB, "rescue", "--", *program(outside), *without_proc, *program(inside))


def test_a_kernel_that_forbids_execute_bits_still_gives_an_object(tmp_path):
    refuse = ["strace", "-o", tmp_path / "calls", "-e", "inject=fchmod:error=EPERM:when=1"]
    source = "print(oct(os.fstat(create('/torch_1', mode=0o700)).st_mode))"
    assert run(LOADERLAB, "rescue", "--", *refuse, *program(source)).stdout == "0o100600\n"


def test_input_output_status_and_earlier_preloads_pass_through():
    env = {**os.environ, "LD_PRELOAD": "libm.so.6"}
    script = 'cat; echo "$LD_PRELOAD" >&2; exit 7'
    result = run(LOADERLAB, "rescue", "--", "sh", "-c", script, input="in", status=7, env=env)
    assert result.stdout == "in"
    # A folder with a space in its name goes by LD_LIBRARY_PATH.
    assert re.fullmatch(r"libm.so.6:(/.*/)?librescue.so\n", result.stderr)


def test_the_program_has_no_strange_child_and_no_strange_descriptor():
    source = "print(problem(os.wait), *sorted(os.listdir('/proc/self/fd')))"
    assert rescue(source) == run(*program(source)).stdout.split()
    first = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--as-pid-1", "--proc", "/proc"]
    source = "create('/torch_1'); print(os.getpid(), problem(os.wait))"
    result = run(*first, LOADERLAB, "rescue", "--", *program(source))
    assert result.stdout == "1 ChildProcessError\n"


def test_a_signal_to_the_whole_job_reaches_the_program_and_spares_its_loader(start):
    running = start("""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        create("/torch_1")
        pause()
        signal.sigwait([signal.SIGTERM])
        print(problem(shm_open, "/torch_1", os.O_RDWR), flush=True)
    """)
    os.kill(running.keeper, signal.SIGTERM)
    running.process.terminate()
    assert running.resume() == "None"


def test_the_keeper_lets_go_at_unlink(start):
    running = start("fd = create('/torch_1', 1 << 20); pause(); shm_unlink('/torch_1'); pause()")
    assert running.held() == ["/memfd:torch_1 (deleted)"]
    assert running.resume() == "ready"
    assert running.held() == []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_program_leaves_no_process_and_no_file(start, tmp_path, number):
    directory = tmp_path / "new/scratch"
    running = start("create('/torch_1', 1 << 20); pause()", "--dir", directory)
    assert [link.startswith(str(directory)) for link in running.held()] == [True]
    running.process.send_signal(number)
    assert running.process.wait() == -number
    assert running.keeper_ends()
    assert list(directory.iterdir()) == []


def test_the_keeper_stays_for_a_job_that_outlives_the_command(start):
    running = start("""
        create("/torch_1")
        source = "from _posixshmem import *; print('ready'); input(); print(shm_open('torch_1', 0))"
        subprocess.Popen([sys.executable, "-uc", source], start_new_session=True)
    """)
    assert running.process.wait() == 0
    assert not running.keeper_ends(patience=0.5)
    assert running.resume() == "3"
    assert running.keeper_ends()


def test_descriptors_still_pass_after_the_keeper_is_killed(start):
    running = start("""
        create("/torch_1")
        pause()
        fd = create("/torch_2", 1 << 20)
        shm_unlink("/torch_2")
        print(os.readlink(f"/proc/self/fd/{fd}"), problem(shm_open, "/torch_1", os.O_RDWR))
    """)
    os.kill(running.keeper, signal.SIGKILL)
    assert running.keeper_ends()
    assert running.resume() == "/memfd:torch_2 (deleted) FileNotFoundError"
    assert running.process.stderr.read().count("has gone") == 1


def test_silent_callers_and_callers_without_the_key_get_nowhere(start):
    running = start("create('/torch_1'); pause(); shm_open('/torch_1', os.O_RDWR); pause()")
    silent = [running.connect() for _ in range(300)]
    with running.connect() as link:
        link.send(b"0" * 32 + bytes(8) + b"torch_1".ljust(256, b"\0"))
        reply, fds, _, _ = socket.recv_fds(link, 4, 1)
    assert (int.from_bytes(reply, sys.byteorder), fds) == (13, [])
    with running.connect() as link:
        link.send(b"nonsense")
        assert link.recv(4) == b""
    assert running.resume() == "ready"
    for link in silent:
        link.close()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_another_user_reaches_nothing_even_with_the_key():
    source = """
        create("/mx_1", mode=0o666)
        os.setuid(65534)
        print(problem(shm_open, "/mx_1", os.O_RDONLY), problem(shm_unlink, "/mx_1"))
        create("/mx_2")
        print(problem(shm_open, "/mx_2", os.O_RDWR))
    """
    assert rescue(source, umask=0) == ["PermissionError", "PermissionError", "None"]


def limit_descriptors(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_the_descriptor_limit_is_raised():
    source = "print(len([create(f'/torch_{n}') for n in range(500)]))"
    assert rescue(source, preexec_fn=limit_descriptors(64, 1024)) == ["500"]


def test_names_can_far_outnumber_the_hard_limit():
    source = """
        for _ in range(2):
            for n in range(600):
                with open(create(f"/torch_{n}"), "w") as file:
                    file.write(str(n))
            for n in range(600):
                with open(shm_open(f"/torch_{n}", os.O_RDONLY)) as file:
                    assert file.read() == str(n)
                shm_unlink(f"/torch_{n}")
    """
    run(LOADERLAB, "run", "--nofile", 64, "--", LOADERLAB, "rescue", "--", *program(source))


def test_openmps_marks_of_dead_workers_do_not_pile_up(start):
    running = start("""
        for _ in range(20):
            if os.fork() == 0:
                create(f"/__KMP_REGISTERED_LIB_{os.getpid()}_0")
                os._exit(0)
            os.wait()
        pause()
    """)
    assert len(running.held()) == 1


def test_the_kit_works_from_anywhere(tmp_path):
    kit = shutil.copytree(BUILD / "first-aid", tmp_path / "first aid")
    in_shm("none", kit / "bin/loaderlab", "rescue", "--", *program("create('/torch_1')"))
    assert "NEEDED" not in run("objdump", "-p", kit / "bin/loaderlab").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "there is no command"),
        (["python", "train.py"], "goes after --"),
        (["--", "no-such-program"], "cannot run 'no-such-program': No such file"),
        (["--dir", "/dev/null", "--", "true"], "--dir /dev/null: cannot make a file there"),
        (["--also", "torch_*", "--", "true"], "give the start of a name"),
    ],
)
def test_bad_input_is_named(words, message):
    assert message in run(LOADERLAB, "rescue", *words, status=2).stderr
