"""Under a watch, an unseeded script is compared exactly."""

import json
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("random_script.py")


@pytest.fixture
def trial(command, peer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*ways, shm="8m"):
        options = ["--json=-", "--check", "--watch", "torch", "--shm", shm, "--expect=ok,skipped"]
        result = command("run", *options, "--", peer("torch"), SCRIPT, *ways, check=False)
        record = json.loads(result.stdout)
        counts = {name: count for name, count in record["samples"].items() if count}
        del counts["delivered"]
        counts = {name: count for name, count in counts.items() if not name.endswith("per_epoch")}
        return record["verdict"], record["checked"], counts, record["summary"]

    return run


@pytest.mark.parametrize("workers", ["forks", "alone", "spawns"])
def test_a_batch_that_is_skipped_shifts_no_other_sample(trial, workers):
    verdict, checked, counts, summary = trial("catches", workers)
    assert (verdict, checked, list(counts)) == ("pass", "digests", ["skipped"]), summary


def test_a_loader_that_replaces_a_failed_one_is_matched_with_it(trial):
    assert trial(shm="none")[:3] == ("pass", "digests", {})


def test_a_sample_that_collation_drops_is_lost_and_no_other_is_wrong(trial):
    verdict, _, counts, summary = trial("drops")
    assert (verdict, counts) == ("fail", {"lost": 3})
    assert "such as 6 in" in summary


def test_a_wrong_label_is_found_beside_randomness_that_cannot_be_pinned(trial):
    verdict, checked, counts, summary = trial("entropy", "mislabels")
    assert (verdict, checked, list(counts)) == ("fail", "fields", ["wrong"])
    assert summary.endswith("(in field label)")


DRAW = "import random, tempfile; print(random.random(), random.Random().random(), hash('a'), {})"


@pytest.fixture
def draw(python, root):
    def run(more="0", **env):
        pins = {"LOADERLAB_PIN": "0", "PYTHONHASHSEED": "1", "LOADERLAB_HASH_SEED": "1", **env}
        inject = {"PYTHONPATH": str(root / "python/inject"), "LOADERLAB_WATCH": "torch"}
        return python(DRAW.format(more), **inject, **pins).stdout.split()

    return run


def test_draws_repeat_but_ranks_and_seeds_still_differ(draw):
    first = draw()
    assert draw() == first and first[0] != first[1]
    assert all(map(str.__ne__, draw(RANK="1")[:3], first))
    assert draw(LOADERLAB_PIN="1")[0] != first[0]


def test_a_given_seed_and_the_names_of_temporary_files_are_left_alone(draw):
    more = "random.Random(7).random(), tempfile.mktemp()"
    first, second = draw(more), draw(more)
    assert first[3] == "0.32383276483316237" and first[4] != second[4]


def test_watch_pins_a_script_that_imports_it(command, build):
    source = "import loaderlab, random; list(loaderlab.watch([[random.random()], [hash('a')]]))"
    path = f"PYTHONPATH={build / 'python'}"
    result = command("run", "--check", "--env", path, "--", sys.executable, "-c", source)
    assert "2 samples match the control's by their digests" in result.stdout


STREAM = """
import loaderlab, os, random, sys
in_trial = not os.access("/dev/shm", os.W_OK)
def samples():
    for number in range(40):
        if in_trial and number == 3 and sys.argv[1] == "pauses":
            random.random()
        yield {"x": random.random(), "y": number + (in_trial and sys.argv[1] == "mislabels")}
list(loaderlab.watch(samples(), batched=False))
"""


@pytest.mark.parametrize("way, verdict", [("pauses", "inconclusive"), ("mislabels", "fail")])
def test_a_stream_is_not_blamed_for_a_shift_of_the_draws_that_we_pinned(
    command, build, way, verdict
):
    options = ["--json=-", "--check", "--shm=ro", "--env", f"PYTHONPATH={build / 'python'}"]
    result = command("run", *options, "--", sys.executable, "-c", STREAM, way, check=False)
    record = json.loads(result.stdout)
    assert (record["verdict"], record["checked"]) == (verdict, "fields")


def test_a_collate_fn_may_put_its_samples_in_another_order(trial):
    assert trial("sorts", "alone")[:3] == ("pass", "digests", {})


def test_a_script_that_seeds_twice_alike_gets_the_same_samples(command, peer):
    source = """
import numpy as np, torch, webdataset
class Noisy:
    own = np.random.RandomState(np.random.PCG64(1))
    __len__ = lambda self: 8
    __getitem__ = lambda self, index: torch.rand(2)
def one_pass():
    torch.manual_seed(0)
    return torch.cat(list(torch.utils.data.DataLoader(Noisy(), 4)))
assert one_pass().equal(one_pass())
order = list(webdataset.shuffle(20)(iter(range(40))))
list(torch.utils.data.DataLoader([order]))
"""
    command("run", "--check", "--watch", "torch", "--", peer("torch"), "-c", source)


def test_a_workers_death_that_is_swallowed_in_the_step_is_a_loss(command, peer):
    source = """
import time, torch
try:
    for step, _ in enumerate(torch.utils.data.DataLoader(range(64), 4, num_workers=1)):
        time.sleep(0.01)
except Exception:
    pass
"""
    options = [
        "--json=-",
        "--check",
        "--watch=torch",
        "--fault=batch:signal=KILL:who=worker:when=2",
    ]
    result = command("run", *options, "--", peer("torch"), "-c", source, check=False)
    assert json.loads(result.stdout)["samples"]["lost"] > 0


def test_a_retry_that_pauses_at_random_keeps_the_samples_augmentation(command, peer):
    source = """
import os, random, time, torch
class Retrying(torch.utils.data.Dataset):
    __len__ = lambda self: 8
    def __getitem__(self, index):
        crop = random.random()
        for pause in (0.01, random.uniform, None):
            try:
                os.close(os.open("/etc/passwd", os.O_RDONLY))
                return crop, random.random()
            except OSError:
                time.sleep(pause(0, 0.01) if callable(pause) else pause)
list(torch.utils.data.DataLoader(Retrying(), 4))
"""
    fault = "--fault=open:error=EIO:path=/etc/passwd:after=begin:when=3..4"
    command("run", "--check", fault, "--", peer("torch"), "-c", source)
