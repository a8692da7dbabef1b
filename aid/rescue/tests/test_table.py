"""The table by which a busy program does without the keeper."""

import os
import select
import signal
import time

import pytest

from rescue.tests.rescued import LOADERLAB, program, rescue, run


def test_a_busy_program_needs_no_call_to_the_keeper(start):
    running = start("""
        become_busy()
        pause()
        os.write(create("/torch_1"), b"text")
        print(os.read(shm_open("/torch_1", os.O_RDONLY), 9), flush=True)
    """)
    os.kill(running.keeper, signal.SIGSTOP)
    try:
        running.process.stdin.write("\n")
        running.process.stdin.flush()
        assert select.select([running.process.stdout], [], [], 30)[0]
        assert running.process.stdout.readline() == "b'text'\n"
    finally:
        os.kill(running.keeper, signal.SIGCONT)


def test_the_keeper_lets_go_of_what_was_unlinked(start):
    running = start("""
        become_busy()
        create("/torch_1", 1 << 20), create("/torch_2", 1 << 20)
        pause()
        shm_unlink("/torch_1"), shm_unlink("/torch_2")
        pause()
    """)
    assert running.bytes_in_stock() == 2 << 20
    assert running.resume() == "ready"
    deadline = time.monotonic() + 30
    while running.bytes_in_stock():
        assert time.monotonic() < deadline


def test_busy_and_idle_processes_share_the_names():
    reader = """
        for n in range(3000):
            with open(shm_open(f"/torch_{n}", os.O_RDONLY)) as file:
                assert file.read() == str(n)
            if n % 2:
                shm_unlink(f"/torch_{n}")
    """
    writer = """
        create("/torch_early")
        become_busy()
        assert problem(create, "/torch_early") == "FileExistsError"
        for n in range(3000):  # more than the keeper has in stock
            with open(create(f"/torch_{n}"), "w") as file:
                file.write(str(n))
        subprocess.run(sys.argv[1:], check=True)
        for n in range(3000):
            assert problem(shm_unlink, f"/torch_{n}") == ("FileNotFoundError" if n % 2 else None)
    """
    run(LOADERLAB, "rescue", "--", *program(writer), *program(reader))


def test_a_process_that_cannot_see_the_keeper_still_calls_it():
    inside = """
        become_busy()
        assert os.read(shm_open("/torch_1", os.O_RDONLY), 9) == b"text"
        print(os.readlink(f"/proc/self/fd/{create('/torch_2')}"))
    """
    outside = """
        become_busy()
        os.write(create("/torch_1"), b"text")
        subprocess.run(sys.argv[1:], check=True)
    """
    apart = ["bwrap", "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
    result = run(LOADERLAB, "rescue", "--", *program(outside), *apart, *program(inside))
    assert result.stdout == "/memfd:torch_2 (deleted)\n"


def test_a_busy_program_outlives_the_keeper(start):
    running = start("""
        become_busy()
        pause()
        become_busy()
        print(os.fstat(create("/torch_1", 4096)).st_size)
    """)
    os.kill(running.keeper, signal.SIGKILL)
    assert running.keeper_ends()
    assert running.resume() == "4096"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")
def test_a_process_that_becomes_another_user_loses_the_table():
    source = """
        become_busy()
        create("/mx_1", mode=0o666)
        os.setuid(65534)
        print(problem(shm_unlink, "/mx_1"), problem(shm_open, "/mx_1", os.O_RDONLY))
        print(os.fstat(create("/mx_2")).st_uid)
    """
    assert rescue(source, umask=0) == ["PermissionError", "PermissionError", "65534"]
