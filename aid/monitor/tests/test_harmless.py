"""The job keeps its input, output, signals and status, whatever befalls the monitor."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from aid.monitor.tests.conftest import eventually
from base.tests.places import BUILD, LOADERLAB, ROOT

ECHO = "import sys; print('ready', flush=True); print(sys.stdin.read().upper()); sys.exit(7)"
COUNTS_SIGNALS = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print("ready", flush=True)
while (number := signal.sigwait(signal.valid_signals())) != signal.SIGRTMAX:
    print(int(number), flush=True)
"""


def python(source):
    return ("--", sys.executable, "-c", source)


def ready(job):
    assert job.process.stdout.readline() == "ready\n"
    return job


def test_input_output_and_status_are_the_jobs(monitor):
    job = monitor(*python(ECHO)).finish("abc")
    assert (job.status, job.stdout) == (7, "ready\nABC\n")
    assert job.file("txt").read_text() in job.stderr
    assert job.report()["status"] == 7


def test_a_sound_job_gets_none(monitor):
    job = monitor("--quiet", "--", "true").finish()
    assert (job.status, job.stderr) == (0, "")
    assert (job.report()["cause"], job.report()["data_wait_share"]) == ("none", 0)


def test_it_dies_of_the_jobs_signal(monitor):
    assert monitor("--", "sh", "-c", "kill -USR1 $$").finish().status == -signal.SIGUSR1


def test_the_job_inherits_what_it_would_without_it():
    def shell_settings():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        os.close(0)

    for look in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        plain, monitored = (
            subprocess.check_output([*prefix, *look], preexec_fn=shell_settings, cwd="/proc")
            for prefix in ([], [LOADERLAB, "monitor", "--quiet", "--out", "/dev/null/none", "--"])
        )
        assert plain == monitored


def test_a_job_without_its_standard_streams_is_still_seen(monitor):
    source = "import os; raise ValueError([os.open('/', os.O_PATH) for _ in range(3)])"
    job = monitor(*python(source), preexec_fn=lambda: os.closerange(0, 3)).finish()
    assert "ValueError: [0, 1, 2]" in job.report()["error"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_reaches_the_job_once(monitor, send):
    job = ready(monitor(*python(COUNTS_SIGNALS)))
    job.child("monitor-signals")
    # Real-time signals queue, so a second copy could not hide.
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGRTMIN + 1]
    for number in numbers:
        send(job.process.pid, number)
        assert job.process.stdout.readline() == f"{int(number)}\n"
    os.kill(job.process.pid, signal.SIGRTMAX)
    assert (job.process.stdout.read(), job.finish().status) == ("", 0)


def test_on_a_terminal_it_reads_and_takes_ctrl_c(tmp_path):
    # Python sleeps through a signal that comes just before it blocks, so this wakes now and then.
    source = "import time; print('ready'); print(input().upper())\nwhile True: time.sleep(0.05)"
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(LOADERLAB, [LOADERLAB, "monitor", "--out", tmp_path, *python(source)])
    screen = b""
    for awaited, typed in ((b"ready", b"abc\n"), (b"ABC", b"\x03"), (b"timelines", b"")):
        while awaited not in screen:
            screen += os.read(terminal, 4096)
        os.write(terminal, typed)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    assert screen.count(b"KeyboardInterrupt") == 1
    assert b"Cause: none" in screen


def test_the_end_of_its_output_is_seen_while_it_runs(monitor):
    job = monitor("--", "sh", "-c", "exec >&-; cat >/dev/null")
    assert job.process.stdout.read() == ""
    assert job.finish().status == 0


@pytest.mark.parametrize("victim", ["monitor-record", "monitor-signals"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_stopped_part_changes_nothing(monitor, victim, number):
    # More events than the pipe holds, and a Python that starts afterwards.
    source = """
import subprocess, sys
print("ready", flush=True)
sys.stdin.readline()
for _ in range(200):
    sys.modules["_loaderlab_injected._monitor.channel"].tell("none", "x" * 4000)
sys.exit(subprocess.call([sys.executable, "-c", "print('child'); exit(7)"]))
"""
    job = ready(monitor(*python(source)))
    os.kill(job.child(victim), number)
    job.finish("\n")
    assert (job.status, job.stdout) == (7, "child\n")


def test_with_the_launcher_killed_the_job_ends_and_is_reported(monitor):
    job = ready(monitor(*python(ECHO)))
    job.child("monitor-signals")
    job.process.kill()
    assert job.finish("abc").stdout == "ABC\n"
    assert job.report()["final"]


def test_the_files_survive_sigkill_of_the_whole_group(monitor):
    job = ready(monitor(*python(ECHO)))
    os.killpg(job.process.pid, signal.SIGKILL)
    job.report_with(final=True)
    assert "Cause: " in job.file("txt").read_text()
    assert job.file("html").read_text().endswith("</html>\n")


def test_the_files_survive_sigkill_of_the_recorder_too(monitor):
    job = ready(monitor(*python(ECHO)))
    job.report_with(state="running")
    os.kill(job.child("monitor-record"), signal.SIGKILL)
    os.killpg(job.process.pid, signal.SIGKILL)
    assert "so far" in job.file("txt").read_text()


def test_a_full_disk_costs_only_the_files(monitor):
    job = monitor(
        *python(ECHO), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    ).finish("abc")
    assert (job.status, job.stdout) == (7, "ready\nABC\n")
    assert "File too large" in job.stderr
    assert "Cause: " in job.stderr


@pytest.mark.parametrize("damage", ["raise RuntimeError", "def (", None])
def test_a_broken_hook_changes_nothing(tmp_path, damage):
    (tmp_path / "bin").mkdir()
    shutil.copy(LOADERLAB, tmp_path / "bin")
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    share = tmp_path / "share/loaderlab"
    shutil.copytree(ROOT / "python", share / "python", ignore=shutil.ignore_patterns("tests"))
    hook = share / "python/loaderlab/_monitor/errors.py"
    hook.write_text(damage) if damage else hook.unlink()
    command = [tmp_path / "bin/loaderlab", "monitor", "--quiet", *python(ECHO)]
    job = subprocess.run(command, input="abc", text=True, capture_output=True, cwd=tmp_path)
    assert (job.returncode, job.stdout) == (7, "ready\nABC\n")
    assert "Traceback" not in job.stderr


def test_a_descriptor_that_the_job_has_reused_is_left_alone(monitor, tmp_path):
    source = f"""
import os
os.closerange(3, 64)
files = [open("{tmp_path}/own", "a") for _ in range(8)]
raise ValueError
"""
    assert monitor(*python(source)).finish().status == 1
    assert (tmp_path / "own").read_text() == ""


def test_the_users_sitecustomize_and_path_stay(monitor, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('mine')")
    command = python("import sys; print(sys.path)")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    plain = subprocess.check_output(command[1:], env=environment, text=True)
    assert monitor(*command, env=environment).finish().stdout == plain
    assert plain.startswith("mine\n")


def test_a_pause_is_reported_and_taken_back(monitor):
    job = ready(monitor("--stall", "0.3s", *python(ECHO)))
    stacks = job.report_with(state="stalled")["stacks"]
    assert 'File "<string>", line 1 in <module>' in stacks[0]["text"]
    assert job.process.poll() is None
    assert job.finish("abc").stdout == "ABC\n"
    job = monitor("--stall", "0.3s", "--", "cat")
    job.report_with(state="stalled")
    assert job.finish().report()["cause"] == "none"


def test_asking_for_stacks_does_not_wake_a_job_that_waits_for_a_signal(monitor):
    job = monitor("--stall", "0.3s", *python("import signal; signal.pause(); print('woken')"))
    job.report_with(state="stalled")
    job.process.terminate()
    assert (job.finish().stdout, job.status) == ("", -signal.SIGTERM)


NATIVE_WAIT = """
import ctypes, os, socket, struct, sys, threading, time
libc, (ours, _other) = ctypes.CDLL(None), socket.socketpair()
libc.prctl(0x59616D61, ctypes.c_long(os.getppid()))  # PR_SET_PTRACER, or Yama hides the call
long, buffer = struct.pack("ll", 3600, 0), ctypes.create_string_buffer(256)
until = struct.pack("ll", int(time.time()) + 3600, 0)
ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, long)
if sys.argv[1] == "helper":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
print("ready", flush=True)
%s
os._exit(9)
"""


def stacks_when_ready(monitor, *command):
    job = ready(monitor("--stall", "1s", *command))
    return job, "".join(each["text"] for each in job.report_with(state="stalled")["stacks"])


@pytest.mark.parametrize(
    ("call", "threads"),
    [
        ("libc.poll(0, 0, 3600000)", "alone"),
        ("libc.poll(0, 0, 3600000)", "helper"),
        ("libc.select(0, 0, 0, 0, ctypes.create_string_buffer(long))", "alone"),
        ("libc.recv(ours.fileno(), buffer, 1, 0)", "alone"),
        ("libc.read(ours.fileno(), buffer, 1)", "alone"),
        ("libc.epoll_wait(libc.epoll_create(1), buffer, 1, -1)", "alone"),
        ("libc.clock_nanosleep(0, 1, until, None)", "alone"),
        ("libc.sem_timedwait(buffer, until)", "alone"),
        ("os.write(os.pipe()[1], bytes(1 << 20))", "alone"),
    ],
)
def test_asking_for_stacks_cuts_no_native_wait_short(monitor, call, threads):
    job, stacks = stacks_when_ready(monitor, *python(NATIVE_WAIT % call), threads)
    job.process.terminate()
    assert job.finish().status == -signal.SIGTERM
    assert ("in <module>" in stacks) == (threads == "helper")


@pytest.mark.parametrize(
    "call",
    [
        "time.sleep(3600)",
        "threading.Event().wait()",
        "threading.Event().wait(3600)",
        "os.read(os.pipe()[0], 1)",
        "ours.recv(1)",
        "ours.settimeout(3600); ours.recv(1)",
    ],
)
def test_pythons_own_waits_give_their_stacks(monitor, call):
    job, stacks = stacks_when_ready(monitor, *python(NATIVE_WAIT % call), "alone")
    assert "in <module>" in stacks
    job.process.terminate()
    assert job.finish().status == -signal.SIGTERM


@pytest.mark.parametrize("order", [("monitor", "rescue"), ("rescue", "monitor")])
def test_it_combines_with_rescue(tmp_path, order):
    source = """
from multiprocessing import shared_memory
import os
memory = shared_memory.SharedMemory(create=True, size=1)
print(os.path.exists("/dev/shm/" + memory.name))
memory.unlink()
raise OSError(5, "Input/output error")
"""
    command = [LOADERLAB, order[0], "--", LOADERLAB, order[1], *python(source)]
    job = subprocess.run(command, text=True, capture_output=True, cwd=tmp_path)
    assert (job.returncode, job.stdout) == (1, "False\n")
    report = json.loads(next(tmp_path.glob("loaderlab-monitor/*.json")).read_text())
    assert "Input/output error" in report["error"]


def test_an_earlier_runs_files_are_kept(tmp_path):
    for status in (3, 0):
        command = [LOADERLAB, "monitor", "--quiet", "--out", tmp_path, "--", "sh", "-c"]
        subprocess.call([*command, f"exit {status}"])
    statuses = [json.loads(each.read_text())["status"] for each in tmp_path.rglob("*.json")]
    assert statuses == [0, 3]


def test_attaching_leaves_the_job_running(monitor):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as job:
        attached = monitor("--pid", job.pid, "--stall", "0.3s")
        attached.report_with(state="stalled")
        attached.process.send_signal(signal.SIGINT)
        assert "sleeping in " in attached.finish().stdout
        assert monitor("--pid", job.pid, "--for", "0.1s").finish().status == 0
        assert job.poll() is None
        until_the_end = monitor("--pid", job.pid)
        eventually(until_the_end.report)
    assert (until_the_end.finish().status, until_the_end.report()["final"]) == (0, True)


def test_attaching_takes_stacks_from_py_spy(monitor, tmp_path):
    stand_in = tmp_path / "py-spy"
    stand_in.write_text(
        '#!/bin/sh\nprintf "Process $4\\n\\nThread $4 (idle)\\n    step (a.py:3)\\n"'
    )
    stand_in.chmod(0o755)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as job:
        path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        attached = monitor("--pid", job.pid, "--stall", "0.3s", env={**os.environ, **path})
        stack = attached.report_with(state="stalled")["stacks"][0]["text"]
    assert stack == f"Thread {job.pid} (idle)\n    step (a.py:3)\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ((), "there is no command to run"),
        (("--", "no-such-program"), "cannot run 'no-such-program': No such file"),
        (("--pid", "1", "--", "true"), "give only one of"),
        (("--pid", "2147483647"), "there is no such process"),
        (("--for", "1s", "--", "true"), "--for goes with --pid"),
        (("--merge",), "--merge needs"),
        (("--merge", __file__), "is not the JSON file of a monitor"),
    ],
)
def test_wrong_usage_is_one_line(monitor, arguments, complaint):
    job = monitor(*arguments).finish()
    assert (job.status, job.stderr.count("\n")) == (2, 1)
    assert complaint in job.stderr
