"""`run --simulate-cuda`: what a script sees, which mistakes show, and how faults reach it."""

import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent
LOADER = HERE / "cuda_loader_script.py"
BAD_FORK = "Cannot re-initialize CUDA in forked subprocess"


def line_of(comment):
    lines = LOADER.read_text().splitlines()
    return f"{LOADER}:{1 + next(n for n, line in enumerate(lines) if line.endswith(comment))}"


@pytest.fixture
def simulate(python, peer, root, ledger_at, tmp_path):
    """Runs a script with the hooks, but without the sandbox. Its result has the notes too."""

    def run(source, *words, env="torch-1.13", check=True, **variables):
        ledger = ledger_at(tmp_path / "ledger")
        Path(ledger.path).write_text("")
        hooks = {
            "PYTHONPATH": str(root / "python/inject"),
            "LOADERLAB_LEDGER": ledger.path,
            "LOADERLAB_AGENT": "absent",
            "LOADERLAB_SIMULATE_CUDA": "1",
        }
        result = python(source, *words, interpreter=peer(env), check=check, **hooks | variables)
        notes = [json.loads(row[2]) for row in ledger.lines("note")]
        result.remarks = [note["text"] for note in notes if note["kind"] == "remark"]
        result.failures = [note["text"] for note in notes if note["kind"] == "failure"]
        result.samples = ledger.lines("sample")
        return result

    return run


@pytest.fixture
def trial(command, peer):
    """The output of a trial that ends as expected."""

    def run(*options, script=(LOADER, "pins"), env="torch-1.13"):
        options = ("--simulate-cuda", "--stall", "60s", *options)
        result = command("run", *options, "--", peer(env), *script)
        return result.stdout + result.stderr

    return run


@pytest.mark.parametrize(("env", "count"), [("torch", 14), ("torch-1.13", 12)])
def test_what_scripts_use_works(simulate, env, count):
    result = simulate(HERE / "cuda_api_script.py", env=env)
    assert result.stdout == f"ran {count}\n"
    assert not result.failures


def test_a_device_that_is_hidden_is_not_there(simulate):
    result = simulate(LOADER, "pins", CUDA_VISIBLE_DEVICES="")
    assert result.stdout == "got cpu pageable\n" * 4
    assert not result.remarks


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("moves", BAD_FORK),
        ("table", "CUDA error: initialization error"),
        ("moves spawn pins", "cannot pin 'torch.cuda.FloatTensor'"),
    ],
)
def test_a_mistake_fails_as_on_a_gpu(simulate, words, message):
    result = simulate(LOADER, *words.split(), check=False)
    assert result.returncode == 1 and message in result.stderr
    assert any("in a worker" in remark for remark in result.remarks)
    assert not result.failures


@pytest.mark.parametrize("words", ["moves counts", "moves table spawn"])
def test_a_worker_may_use_the_device_unless_its_fork_was_poisoned(simulate, words):
    result = simulate(LOADER, *words.split(), env="torch")
    assert result.stdout == "got cuda:0 pageable\n" * 4


def test_each_process_names_its_first_use_once(simulate):
    assert simulate(LOADER, "moves", "counts").remarks[0] == (
        f"CUDA (simulated) was first used at {line_of('# in __getitem__')}, in a worker"
    )
    assert simulate(LOADER).remarks == [
        f"CUDA (simulated) was first used at {line_of('# in the loop')}"
    ]


def test_digests_are_those_of_a_run_without_a_device(simulate):
    watch = {"LOADERLAB_WATCH": "torch", "LOADERLAB_PIN": "0"}
    plain = simulate(LOADER, **watch, LOADERLAB_SIMULATE_CUDA="")
    assert len({row[3] for row in plain.samples}) == 16
    assert simulate(LOADER, "pins", **watch).samples == plain.samples
    assert simulate(LOADER, "moves", "counts", **watch).samples == plain.samples


def test_a_sound_script_passes_and_its_record_says_simulated(trial):
    output = trial("--check", "--vary", "cuda-first=on", env="torch")
    assert output.count("got cpu pinned") == 4 and "fidelity simulated" in output


def test_starting_cuda_first_poisons_the_fork(trial):
    script = (LOADER, "moves", "counts")
    assert BAD_FORK in trial("--vary", "cuda-first=on", "--expect", "error", script=script)


def test_pinning_fails_in_the_pin_thread(trial):
    output = trial("--fault", "cudaHostAlloc:error=2:when=2", "--expect", "error")
    assert "in pin memory thread" in output and "CUDA error: out of memory" in output
    assert output.count("got cpu pinned") == 1


@pytest.mark.parametrize(
    ("fault", "caught", "count"),
    [
        ("cudaMalloc:error=2", "OutOfMemoryError CUDA out of memory", 1),
        ("cudaMemcpyAsync:error=700", "RuntimeError CUDA error: an illegal memory access", 3),
    ],
)
def test_only_a_sticky_error_comes_again(trial, fault, caught, count):
    assert trial("--fault", f"{fault}:when=2", script=[LOADER]).count(f"caught {caught}") == count


def test_digests_meet_no_fault(trial):
    source = """import torch
for batch in torch.utils.data.DataLoader(torch.ones(4, 1).cuda(), 2): pass"""
    fault = ("--fault", "cudaMemcpyAsync:error=700:when=2")
    assert "4 delivered" in trial(*fault, "--expect", "not-fired", script=("-c", source))


def test_setting_the_device_fails_as_the_pin_thread_starts(trial):
    output = trial("--fault", "cudaSetDevice:error=46", "--expect", "error")
    assert "busy or unavailable" in output and "Pin memory thread exited unexpectedly" in output


def test_a_stalled_call_holds_up_only_its_thread(trial):
    # The thread has asked once it waits in recv, which the profile function sees it enter.
    source = """import sys, threading, torch
asked = threading.Event()
def pin():
    sys.setprofile(lambda frame, event, c: getattr(c, "__name__", "") == "recv" and asked.set())
    torch.ones(1).pin_memory()
threading.Thread(target=pin, daemon=True).start()
asked.wait()
for batch in torch.utils.data.DataLoader(range(4), 2): batch.cuda()"""
    faults = ("--fault", "cudaHostAlloc:stall", "--fault", "cudaMalloc:delay=1ms")
    assert "4 delivered" in trial(*faults, script=("-c", source))


def test_what_the_simulation_lacks_is_owned_up_to(simulate):
    source = """
        import contextlib, torch
        for lack in (
            torch.cuda.CUDAGraph,
            torch.cuda.cudart,
            lambda: torch.ones(1, device="cuda:1"),
            lambda: torch.ones(1).cuda().half().softmax(0),
            lambda: torch.ones(2).cuda() + torch.ones(3).cuda(),  # the script's own mistake
        ):
            with contextlib.suppress(RuntimeError):
                lack()
        import flash_attn
    """
    expected = ["CUDA graphs", "torch.cuda.cudart", "cuda:1", "for 'Half'", "flash_attn"]
    failures = simulate(source, check=False).failures
    assert len(failures) == len(expected)
    assert all(words in text for words, text in zip(expected, failures))


def test_a_lack_makes_the_trial_inconclusive(trial):
    script = ("-c", "import torch; torch.cuda.CUDAGraph()")
    assert "no fault of the script" in trial("--expect", "inconclusive", script=script)


@pytest.mark.parametrize(("env", "name"), [("lightning", "lightning"), ("trainers", "trainer")])
def test_a_trainer_takes_the_device(trial, env, name):
    output = trial(script=[HERE / f"cuda_{name}_script.py"], env=env)
    assert output.count("a step on cuda:0") == 4
    assert f"first used at {HERE}/cuda_{name}_script.py:" in output


def test_simulate_pin_serves_a_stateful_loader(simulate):
    source = """
        import torch
        from torchdata.stateful_dataloader import StatefulDataLoader
        batch = next(iter(StatefulDataLoader(range(4), 4, num_workers=1)))
        print(batch.tolist(), batch.is_shared(), torch.cuda.is_available())
    """
    hooks = {"LOADERLAB_SIMULATE_CUDA": "", "LOADERLAB_SIMULATE_PIN": "1"}
    assert simulate(source, env="trainers", **hooks).stdout == "[0, 1, 2, 3] False False\n"
