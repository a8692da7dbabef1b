"""Real jobs get their own verdicts, in a text that triage reads and on a page."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from aid.monitor.tests.conftest import eventually
from base.tests.places import LOADERLAB, ROOT, missing, peer_python

JOB = Path(__file__).with_name("torch_job.py")
TOKEN = "hunter2Hunter2hunter2"
SUMS = "".join(f"{sum(range(first, first + 8))}\n" for first in range(0, 512, 8))


@pytest.fixture
def torch_job(monitor, tmp_path):
    def start(mode, *options, **variables):
        command = (peer_python("torch"), JOB, mode, tmp_path / "shared")
        environment = {**os.environ, "API_TOKEN": TOKEN, **variables}
        return monitor(*options, "--", *command, env=environment)

    return start


def triage(text):
    command = [LOADERLAB, "triage", "--json", "-"]
    result = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    diagnosis = json.loads(result.stdout)
    return diagnosis["cause"], diagnosis["confidence"]


def assert_verdict(job, cause, *evidence):
    report = job.report()
    assert report["cause"] == cause, job.file("txt").read_text()
    assert triage(job.file("txt").read_text()) == (cause, report["confidence"])
    for words in evidence:
        assert words in job.evidence()
    return report


@pytest.mark.parametrize("mode", ["cache", "spawn", "hook-fails"])
def test_a_sound_job_gets_none_and_its_own_batches(torch_job, mode):
    job = torch_job(mode).finish()
    assert (job.status, job.stdout) == (0, SUMS)
    assert_verdict(job, "none")
    assert ("hook failed" in job.stderr) == (mode == "hook-fails")


def test_the_slow_side_is_named(torch_job):
    model, loader = torch_job("model").finish(), torch_job("slow").finish()
    report = assert_verdict(model, "none")
    assert assert_verdict(loader, "slow-storage-stall")["bottleneck"] == "storage"
    assert report["data_wait_share"] < loader.report()["data_wait_share"] <= 1
    assert report["nodes"][0]["loaders"][0]["step_s"] >= 64 * 0.05


def test_a_slow_sample_is_named(torch_job):
    job = torch_job("spike").finish()
    assert_verdict(job, "slow-storage-stall", "Sample 77 (/photos/77.jpg) took 3.")


def test_a_leak_is_flagged_with_the_time_left(torch_job):
    report = assert_verdict(torch_job("leak").finish(), "worker-oom", "had not levelled off")
    assert report["seconds_left"] > 0
    assert report["reproduce"] == "loaderlab reproduce worker-oom"


def test_kept_batches_are_flagged_before_the_descriptors_run_out(torch_job):
    job = torch_job("keeps")
    resource.prlimit(job.child("python"), resource.RLIMIT_NOFILE, (1024, 1024))
    assert_verdict(job.finish(), "fd-exhausted", "would reach the limit of 1024 in")
    assert job.status == 0


@pytest.mark.parametrize(("name", "cause"), [("SIGSEGV", "worker-crash"), ("SIGKILL", "unknown")])
def test_a_death_is_told_with_its_sample(torch_job, name, cause):
    job = torch_job(name).finish()
    assert_verdict(
        job, cause, "Worker 1 (pid", f"killed by {name}", "on sample 77 (/photos/77.jpg)"
    )


def test_an_error_is_told_without_its_secret_and_leaves_the_traceback_alone(torch_job):
    job = torch_job("raises", "--quiet").finish()
    assert_verdict(job, "storage-error", "in worker 1", "on sample 77")
    assert TOKEN in job.stderr
    assert "_monitor" not in job.stderr
    for suffix in ("txt", "html", "json"):
        assert TOKEN not in job.file(suffix).read_text()


def test_an_error_that_was_caught_is_not_blamed_for_a_later_one(torch_job):
    assert_verdict(torch_job("caught").finish(), "none", "cannot be multiplied")


def test_an_error_that_was_got_over_is_not_blamed_for_a_later_exit(torch_job):
    job = torch_job("got-over").finish()
    assert not assert_verdict(job, "unknown")["error"]


def test_an_abort_is_only_a_lead_since_its_reason_is_in_the_output(torch_job):
    report = assert_verdict(torch_job("SIGABRT").finish(), "worker-crash", "killed by SIGABRT")
    assert report["confidence"] == "low"


def test_only_a_loaders_own_child_is_a_worker(torch_job):
    writer, worker = torch_job("writer-crashes").finish(), torch_job("crash-at-start").finish()
    report = assert_verdict(writer, "unknown", "killed by SIGSEGV")
    assert report["title"] == "a process that is no worker died"
    assert assert_verdict(worker, "worker-crash")["confidence"] == "high"


@pytest.mark.parametrize(
    ("start", "until"), [("fork", "zombie"), ("fork", "reaped"), ("spawn", "zombie")]
)
def test_a_child_that_died_before_it_was_seen_is_told_alike(torch_job, start, until):
    job = torch_job("writer-crashes", START=start, UNSEEN_UNTIL=until)
    eventually(lambda: job.report().get("nodes", [{}])[0].get("incidents"))
    assert_verdict(job.finish(), "unknown", "killed by SIGSEGV")


def test_the_worker_of_an_unknown_loader_is_a_guess(monitor):
    source = (
        "import os, sys\n"
        "os.fork() or sys.stdin.read() or os.abort()\n"
        "os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)\n"
        "os.read(os.pipe()[0], 1)\n"
    )
    job = monitor("--stall", "1s", "--", sys.executable, "-c", source)
    job.report_with(state="stalled")
    job.process.stdin.close()
    assert job.report_with(cause="worker-crash")["confidence"] == "medium"


def test_a_hang_after_a_threads_death_is_never_none(torch_job):
    job = torch_job("reader-dies", "--stall", "1s")
    job.report_with(state="stalled", kind="failure")
    assert "hangs" in assert_verdict(job, "unknown", "in a thread", "bad header")["title"]


def test_a_job_that_is_killed_is_not_called_sound(torch_job):
    job = torch_job("killed")
    assert job.report_with(final=True)["kind"] == "failure"
    assert_verdict(job, "unknown", "killed by SIGKILL", "over 10 batches")


def test_a_file_that_workers_share_is_named(torch_job):
    assert_verdict(torch_job("zip").finish(), "shared-file-offset", "/shared open")


def test_a_deadlock_is_explained_while_it_lasts(torch_job):
    job = torch_job("deadlock", "--stall", "1s")
    stacks = job.report_with(cause="fork-deadlock")["stacks"]
    assert_verdict(job, "fork-deadlock", "Worker 1", "sample 77", "in misbehave")
    assert [each for each in stacks if "in train" in each["text"]]
    assert job.process.poll() is None
    os.killpg(job.process.pid, signal.SIGKILL)
    assert job.report_with(final=True)["cause"] == "fork-deadlock"


def test_a_worker_that_computes_without_end_is_named_with_its_sample(torch_job):
    job = torch_job("spins", "--stall", "2s")
    job.report_with(cause="decoder-hang")
    assert_verdict(job, "decoder-hang", "Worker 1", "sample 77")


def test_a_hang_that_is_ended_before_the_stall_is_still_told(torch_job):
    job = torch_job("timeout").finish()
    assert "DataLoader timed out" in job.stderr
    assert_verdict(job, "fork-deadlock", "sample 77", "in misbehave")


def test_a_loaders_own_timeout_is_not_blamed_on_the_stall_limit(torch_job):
    job = torch_job("overdue").finish()
    report = assert_verdict(job, "unknown", "sample 77", "in misbehave")
    assert "timed out" in report["title"]
    assert "give the loader a longer timeout" in report["ask"][0]["text"]


def test_a_job_that_is_suspended_with_its_monitor_has_not_stalled(monitor):
    # It works until it is told whom to stop, and needs a moment more once that is over.
    source = (
        "import os, select, signal, time\n"
        "while not select.select([0], [], [], 0)[0]: pass\n"
        "recorder = int(input())\n"
        "os.kill(recorder, signal.SIGSTOP)\n"
        "time.sleep(5)\n"
        "os.kill(recorder, signal.SIGCONT)\n"
        "time.sleep(0.5)\n"
    )
    job = monitor("--stall", "4s", "--", sys.executable, "-c", source)
    eventually(job.report)
    job.finish(f"{job.child('monitor-record')}\n")
    assert job.status == 0
    assert "Cause: none" in job.stderr
    assert "stalled" not in job.stderr


def test_a_logger_does_not_hide_a_stuck_step(torch_job):
    job = torch_job("heartbeat", "--stall", "1s")
    job.report_with(
        title="the job has stalled in the training step: it hangs, but not in the loader"
    )
    assert_verdict(job, "unknown", "in train")


@pytest.mark.parametrize(
    ("mode", "cause", "words"),
    [
        ("uneven", "uneven-ranks", "rank 0 came to its end after 62 batches"),
        ("stuck-rank", "fork-deadlock", "wait for rank 1, still in the loader"),
    ],
)
def test_nodes_merge_and_show_who_waits_for_whom(torch_job, monitor, mode, cause, words):
    nodes = [torch_job(mode, "--stall", "2s", RANK=str(rank)) for rank in range(2)]
    for node, batches in zip(nodes, (62, 63) if mode == "uneven" else (10, 9)):
        node.report_with(state="stalled", batches=batches)
    assert nodes[0].report()["cause"] == "unknown"
    merged = monitor("--merge", *(node.out for node in nodes)).finish()
    assert len(assert_verdict(merged, cause, words)["nodes"]) == 2
    assert merged.file("txt").read_text() in merged.stdout


def test_a_trials_summary_names_the_worker_that_was_waited_for():
    command = [LOADERLAB, "run", "--quiet", "--json", "-", "--stall", "3s", "--"]
    result = subprocess.run([*command, peer_python("torch"), JOB, "deadlock"], capture_output=True)
    assert "; the loader waited for worker 1;" in json.loads(result.stdout)["summary"]


def test_cuda_and_the_fork_after_it_are_placed(tmp_path):
    script = tmp_path / "early.py"
    script.write_text(
        "import ctypes, os\n"
        "os.fork() or os._exit(0)\n"
        "ctypes.CDLL('libcuda.so.1').cuInit(0)\n"
        "os.fork() or os._exit(0)\n"
    )
    trial = [LOADERLAB, "run", "--cuda", "stand-in", "--watch", "none", "--"]
    command = [LOADERLAB, "monitor", "--out", "/dev/null/none", "--", sys.executable, script]
    result = subprocess.run([*trial, *command], text=True, capture_output=True)
    assert "a process was forked after it at early.py:4" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("grain", "import grain; data = grain.MapDataset.range(40).to_iter_dataset().batch(4)"),
        ("mxnet", "from mxnet.gluon.data import *; data = DataLoader(list(range(40)), 4)"),
        (
            "dali",
            "from nvidia.dali import *; pipe = Pipeline(4, 1, None)\n"
            "pipe.set_outputs(fn.random.uniform())\n"
            "data = (pipe.run() for _ in range(10))",
        ),
        (
            "spdl",
            "from spdl.pipeline import PipelineBuilder as Builder\n"
            "pipe = Builder().add_source(range(10)).add_sink(2).build(num_threads=1)\n"
            "data = pipe.get_iterator()",
        ),
        ("tensorflow-cpu", "import tensorflow as tf; data = tf.data.Dataset.range(40).batch(4)"),
    ],
)
def test_other_frameworks_are_timed(monitor, name, source):
    job = monitor("--", peer_python(name), "-c", f"{source}\nprint(sum(1 for _ in data))").finish()
    assert job.stdout == "10\n"
    assert assert_verdict(job, "none")["batches"] == 10


def test_another_program_is_read_from_its_log_file(monitor, tmp_path):
    said = "echo 'DataLoader worker: OSError: [Errno 24] Too many open files' >&2; exit 1"
    with (tmp_path / "log").open("w") as log:
        assert_verdict(monitor("--", "sh", "-c", said, stderr=log).finish(), "fd-exhausted")
    job = monitor("--", "sh", "-c", said).finish()
    assert_verdict(job, "unknown")
    assert triage(job.stderr)[0] == "fd-exhausted"


def test_triage_takes_a_jobs_last_word():
    interim = (
        "Report of loaderlab monitor, so far: x.\n\nCause: fork-deadlock (high confidence): y\n"
    )
    last = "Report of loaderlab monitor: x.\n\nCause: {} (medium confidence): y\n"
    assert triage(interim) == ("fork-deadlock", "high")
    assert triage(interim + last.format("none")) == ("none", "medium")
    assert triage(last.format("slow-loader") + last.format("none")) == ("slow-loader", "medium")


@pytest.mark.parametrize(
    ("title", "is_warning"),
    [("a process's open files keep growing towards their limit", True), ("it ran out", False)],
)
def test_triage_keeps_a_warning_a_warning(title, is_warning):
    text = f"Report of loaderlab monitor: x.\n\nCause: fd-exhausted (medium confidence): {title}\n"
    said = subprocess.check_output([LOADERLAB, "triage", "-"], input=text, text=True)
    headline = next(line for line in said.splitlines() if line.startswith("Cause: fd-exhausted"))
    assert ("ran out" not in headline) == ("a warning" in headline) == is_warning


def test_the_page_shows_the_timelines_and_keeps_text_as_text(monitor, tmp_path):
    if not shutil.which("chromium"):
        missing("needs chromium")
    markup = "</script><img id=planted src=x>"
    job = monitor("--", sys.executable, "-c", f"raise ValueError('{markup}')").finish()
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/profile"]
    page = subprocess.check_output([*browser, "--dump-dom", job.file("html").as_uri()], text=True)
    assert "<img" not in page
    assert "ValueError: &lt;/script&gt;&lt;img id=planted" in page
    assert 'aria-label="/dev/shm, at most' in page


def test_a_slice_of_the_closed_loop():
    peer_python("torch")
    pattern = "^(shm-unlinked|fd-exhausted)/torch$"
    result = subprocess.run(
        [ROOT / "ci/long/monitor-loop", pattern], text=True, capture_output=True
    )
    assert "2 of 2 causes found, with 0 mistakes" in result.stdout, result.stdout + result.stderr
