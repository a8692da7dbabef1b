"""`--watch auto` on the loaders of docs/watching.md, in scripts that know nothing of it."""

import collections
import functools
import itertools
import json
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).with_name("frameworks")
PEERS = {
    "grain": "grain",
    "tensorflow": "tensorflow-cpu",
    "dali": "dali",
    "mxnet": "mxnet",
    "datasets": "trainers",
    "nodes": "trainers",
}

# For each case of a script, its streams: how many samples came, and how each epoch ended.
STREAMS = {
    "grain epochs": {"RangeMapDataset.0@0": "4 stop 8 epoch"},
    "grain threads": {"Nested.0@0": "4 epoch"},
    "grain workers": {"Nested.1@0": "4 epoch"},
    "grain loader": {"range.0@0": "10 epoch"},
    "grain recovery": {"RangeMapDataset.1@0": "10 epoch"},
    "tensorflow epochs": {"RangeDataset.0@0": "4 stop 10 epoch 10 epoch"},
    "tensorflow get_next": {"RangeDataset.1@0": "3 epoch"},
    "tensorflow nested": {"TensorDataset.0@0": "5 epoch"},
    "tensorflow windows": {"RangeDataset.2@0": "1 epoch", "VariantDataset.0@0": "2 epoch"},
    "tensorflow graph": {},
    "tensorflow keras_arrays": {},
    "tensorflow keras_dataset": {},
    "dali steps": {"Pipeline.0@0": "12 stop"},
    "dali epochs": {"Pipeline.1@0": "8 epoch 8 epoch"},
    "dali iterator": {"Iterator.0@0": "12 epoch 12 epoch"},
    "mxnet epochs": {"ndarray.0@0": "4 stop 8 epoch"},
    "mxnet iterator": {"NDArrayIter.0@0": "4 stop 10 pad pad epoch"},
    "mxnet threads": {"PrefetchingIter.0@0": "10 pad pad epoch"},
    "mxnet late_error": {"range.0@0": ""},
    "datasets epochs": {"IterableDataset.0@0": "1 stop 10 epoch"},
    "datasets batches": {
        "IterableDataset.1@0": "10 epoch 10 epoch",
        "IterableDataset.2@0": "10 epoch",
    },
    "datasets peek": {},
    "datasets in_dataloader": dict.fromkeys(
        ["IterableDataset.3@0", "IterableDataset.4@0", "Eager.0@0"], "10 epoch"
    ),
    "datasets in_accelerate": {"IterableDataset.5@0": "10 epoch"},
    "datasets in_nodes": {"Loader.0@0": "10 epoch"},
    "nodes epochs": {"Loader.0@0": "4 stop 8 epoch"},
    "nodes over_dataloader": {"Loader.1@0": "10 epoch"},
}

FACTS = {
    "grain epochs": {"shuffles": True, "length": 10, "covers": "all", "droppable": 4},
    "grain loader": {"shuffles": True},
    "tensorflow epochs": {"shuffles": True},
    "dali steps": {"shuffles": True},
    "dali iterator": {"shuffles": True},
    "mxnet epochs": {"shuffles": True, "length": 10, "covers": "all", "droppable": 4},
    "datasets epochs": {"shuffles": True},
    "nodes epochs": {"shuffles": False, "resumes": 1},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    for number in range(24):
        (folder / f"{number}.txt").write_text(str(number))
    return folder


@pytest.fixture(scope="module")
def lines(python, peer, root, data, tmp_path_factory):
    """A case's part of the ledger. Each script runs once, without the sandbox around it."""

    @functools.cache
    def run(framework):
        ledger = tmp_path_factory.mktemp(framework) / "ledger"
        output = python(
            *(SCRIPTS / f"{framework}_script.py", "cases", data),
            interpreter=peer(PEERS[framework]),
            PYTHONPATH=str(root / "python/inject"),
            LOADERLAB_LEDGER=str(ledger),
            LOADERLAB_AGENT=str(ledger),  # nobody listens there, but notes are written
            LOADERLAB_WATCH="auto",
            LOADERLAB_VARY="workers=1,start=spawn" if framework in ("grain", "mxnet") else "",
        ).stdout
        starts = [line.split()[1:] for line in output.splitlines() if line.startswith("case ")]
        ends = [*(int(start) for _, start in starts[1:]), None]
        text = ledger.read_text()
        return {name: text[int(start) : end] for (name, start), end in zip(starts, ends)}

    def of(case):
        framework, name = case.split()
        return [line.split("\t") for line in run(framework)[name].splitlines()]

    return of


def notes(lines, kind):
    everything = [json.loads(line[2]) for line in lines if line[0] == "note"]
    return [note for note in everything if note["kind"] == kind]


def in_short(verbs):
    runs = itertools.groupby(verb for verb in verbs if verb in ("sample", "pad", "stop", "epoch"))
    return " ".join(str(len([*run])) if verb == "sample" else " ".join(run) for verb, run in runs)


@pytest.mark.parametrize("case", STREAMS)
def test_only_the_outermost_loader_has_a_stream(lines, case):
    verbs = collections.defaultdict(list)
    for verb, stream, *_ in lines(case):
        if verb != "note":
            verbs[stream].append(verb)
    assert {stream: in_short(each) for stream, each in verbs.items()} == STREAMS[case]
    assert not notes(lines(case), "failure")


@pytest.mark.parametrize("case", FACTS)
def test_the_facts_of_an_epoch(lines, case):
    latest = notes(lines(case), "epoch")[-1]
    assert {name: latest[name] for name in FACTS[case]} == FACTS[case] and latest["group"]


def test_a_row_has_one_digest_however_it_is_batched(lines):
    digests = [line[3] for line in lines("datasets batches") if line[0] == "sample"]
    assert len(set(digests)) == 10 and digests == digests[:10] * 3


def test_grains_workers_are_varied(lines):
    case = lines("grain workers")
    assert {"worker-count", "spawn-workers"} < set(notes(case, "loader")[0]["features"])
    assert [note["text"] for note in notes(case, "varied")] == [
        "num_workers: 3 -> 1",
        "the start method is spawn, as it was",
    ]


def test_a_hook_that_fails_owns_up_and_spares_the_script(lines):
    assert "ValueError" in notes(lines("grain failing_hook"), "failure")[0]["text"]


@pytest.mark.parametrize("case, count", [("graph", 1), ("keras_dataset", 1), ("keras_arrays", 0)])
def test_what_a_graph_takes_is_said_to_be_unchecked(lines, case, count):
    assert len(notes(lines(f"tensorflow {case}"), "remark")) == count


@pytest.mark.parametrize("framework", PEERS)
def test_an_unseeded_job_passes_until_it_swallows_an_error(
    command, peer, data, framework, tmp_path, monkeypatch
):
    monkeypatch.setenv("USE_TORCH", "0")  # datasets starts faster

    def trial(*options):
        job = [peer(PEERS[framework]), "-B", SCRIPTS / f"{framework}_script.py", "job", data]
        options = ["--json", "-", "--check", "--controls", tmp_path, "--stall", "60s", *options]
        return json.loads(command("run", *options, "--", *job, check=False).stdout)

    sound = trial("--fault", "read:delay=1ms:path=*/17.txt")  # so both have the same control
    assert (sound["verdict"], sound["checked"]) == ("pass", "digests")
    assert sound["samples"]["delivered"] >= 24 and not sound["samples"]["unchecked"]
    lossy = trial("--fault", "read:error=EIO:path=*/17.txt")
    assert (lossy["outcome"], lossy["samples"]["lost"]) == ("corrupt", 1)


@pytest.mark.parametrize(("copies", "outcome"), [(1, "ok"), (2, "corrupt")])
@pytest.mark.parametrize(
    ("environment", "source"),
    [
        ("grain", "import grain; list(grain.MapDataset.source(ROWS).repeat(3).batch(2))"),
        (
            "grain",
            "import grain; list(grain.DataLoader(data_source=ROWS, "
            "sampler=grain.samplers.IndexSampler(len(ROWS), num_epochs=3)))",
        ),
        (
            "tensorflow-cpu",
            "import tensorflow as tf; "
            "list(tf.data.Dataset.from_tensor_slices(ROWS).repeat(3).batch(2))",
        ),
        (
            "trainers",
            "import datasets; "
            "list(datasets.Dataset.from_dict({'x': ROWS}).to_iterable_dataset().repeat(3))",
        ),
    ],
    ids=["grain", "grain-sampler", "tensorflow", "datasets"],
)
def test_only_as_many_passes_as_the_script_asks_for_are_no_repeats(
    command, peer, environment, source, copies, outcome
):
    source = f"ROWS = [*range(8)] * {copies}; {source}"
    words = ["run", "--unique", "--json=-", "--", peer(environment), "-c", source]
    assert json.loads(command(*words, check=False).stdout)["outcome"] == outcome


ENDLESS_TORCH = """
import itertools, random, torch.utils.data as data
class Rows(data.IterableDataset):
    def __iter__(self):
        rows = [*range(100)][data.get_worker_info().id :: 2] if IS_SOUND else [*range(100)]
        while True:
            yield from random.sample(rows, len(rows))
list(itertools.islice(data.DataLoader(Rows(), batch_size=8, num_workers=2), 60))
"""
ENDLESS_TENSORFLOW = """
import itertools, tensorflow as tf
rows = tf.data.Dataset.range(30).flat_map(lambda row: tf.data.Dataset.from_tensors(row).repeat(
    1 if IS_SOUND else 2))
batches = rows.shuffle(30).repeat().batch(4)
list(itertools.islice(batches, 30)), list(batches.take(30))
"""


@pytest.mark.parametrize(("is_sound", "verdict"), [(True, "pass"), (False, "fail")])
@pytest.mark.parametrize(
    ("environment", "source"),
    [("torch", ENDLESS_TORCH), ("tensorflow-cpu", ENDLESS_TENSORFLOW)],
    ids=["torch", "tensorflow"],
)
def test_the_passes_of_an_endless_stream_are_no_repeats(
    command, peer, environment, source, is_sound, verdict
):
    source = f"IS_SOUND = {is_sound}{source}"
    words = ["run", "--unique", "--json=-", "--", peer(environment), "-c", source]
    assert json.loads(command(*words, check=False).stdout)["verdict"] == verdict
