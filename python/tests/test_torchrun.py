"""`run --watch torch` on an unedited script with two ranks."""

import json
import re
from pathlib import Path

import pytest

TRAINING, VALIDATION = 101, 21


@pytest.fixture
def trial(command, peer, tmp_path, monkeypatch):
    torchrun = [peer("torch").with_name("torchrun"), "--nproc-per-node", 2]
    monkeypatch.chdir(tmp_path)

    def run(*options, script_options=()):
        script = [Path(__file__).with_name("two_ranks.py"), *script_options]
        result = command(
            "run", "--json", "-", "--watch", "torch", *options, "--", *torchrun, *script
        )
        return {**json.loads(result.stdout), "output": result.stderr}

    return run


def test_it_is_ok_though_nothing_is_seeded(trial, tmp_path):
    record = trial("--check", "--unique")
    assert (record["outcome"], record["checked"]) == ("ok", "digests")
    assert record["samples"]["delivered"] == 2 * (TRAINING + VALIDATION)
    assert (record["samples"]["padded"], record["samples"]["unchecked"]) == (4, 0)
    assert "epoch 1:" in record["output_tail"] and not (tmp_path / "checkpoint.pt").exists()


def test_a_killed_worker_of_rank_1_is_an_error_there(trial):
    record = trial("--fault", "batch:signal=KILL:who=worker:rank=1:when=3", "--expect", "error")
    assert record["faults"][0]["count"] == 1
    assert re.findall(r"\[rank(\d)\]: Traceback", record["output"])[0] == "1"


def test_a_missing_sampler_gives_each_sample_twice(trial):
    record = trial("--unique", "--expect", "corrupt", script_options=["--no-sampler"])
    assert record["samples"]["duplicated"] == 2 * TRAINING


def test_a_rank_that_is_stuck_is_a_hang_with_each_stack_by_rank_and_worker(trial):
    record = trial("--stall", "2s", "--expect", "hang", script_options=["--stuck"])
    assert "rank 0 had 1 batches, rank 1 had 1" in record["summary"]
    assert "the other ranks waited in a collective for rank 1;" in record["summary"]
    stacks = {(s["rank"], s["role"], s["worker"]): s["text"] for s in record["stacks"]}
    assert "in all_reduce" in stacks[0, "main", None] and "in wait" in stacks[1, "main", None]
    assert all("_worker_loop" in stacks[rank, "worker", n] for rank in (0, 1) for n in (0, 1))


def test_accelerates_pads_and_draws_are_no_repeats(command, peer):
    torchrun = [peer("trainers").with_name("torchrun"), "--nproc-per-node", 2]
    script = Path(__file__).with_name("accelerated.py")
    result = command("run", "--json=-", "--watch", "torch", "--unique", "--", *torchrun, script)
    samples = json.loads(result.stdout)["samples"]
    assert (samples["delivered"], samples["padded"]) == (50 + 50 + 64, 14 + 6)


@pytest.mark.parametrize(
    "way, verdict", [("subset", "pass"), ("split", "fail"), ("slice", "inconclusive")]
)
def test_unique_knows_a_sample_by_its_place_in_the_whole_dataset(command, peer, way, verdict):
    script = [peer("torch"), Path(__file__).with_name("hand_sharded.py"), way]
    ranks = ["sh", "-c", 'RANK=0 "$@" & RANK=1 "$@" && wait $!', "sh", *script]
    result = command("run", "--json=-", "--watch", "torch", "--unique", "--", *ranks, check=False)
    assert json.loads(result.stdout)["verdict"] == verdict


def test_the_options_reach_the_control_the_record_and_the_replay(command):
    probe = 'echo "$PYTHONPATH"; test "$LOADERLAB_WATCH$LOADERLAB_SIMULATE_PIN" = torch1'
    options = ["--watch", "torch", "--simulate-pin", "--check", "--env", "PYTHONPATH=/theirs"]
    record = json.loads(
        command("run", "--json=-", *options, "--", "sh", "-c", probe, check=False).stdout
    )
    assert (record["outcome"], record["verdict"]) == ("ok", "inconclusive")
    assert record["output_tail"].endswith("/inject:/theirs\n")
    assert record["fidelity"] == "simulated"
    assert "--watch torch --simulate-pin" in record["replay"]
    assert any("saw no DataLoader" in finding["text"] for finding in record["findings"])
    assert "auto, torch" in command("run", "--watch", "jax", "--", "true", check=False).stderr
