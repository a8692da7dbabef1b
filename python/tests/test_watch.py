import os
import socket
import sys
import threading

import numpy
import pytest
from loaderlab import watch


class Batches:
    colour = "red"

    def __iter__(self):
        return iter([["a", "b"], ["c"]])

    def __len__(self):
        return 2


EPOCH = "wait sample sample batch wait sample batch wait epoch"


def test_outside_a_trial_it_is_the_iterable_itself():
    source = Batches()
    assert watch(source) is source


def test_importing_needs_only_the_standard_library(python):
    python("""
        import sys
        import loaderlab
        assert not {"cffi", "numpy", "torch", "pytest"} & set(sys.modules)
        assert "libloaderlab" not in open("/proc/self/maps").read()
    """)


def test_each_loop_is_an_epoch_of_one_stream(ledger):
    source = Batches()
    for _ in range(2):
        assert list(watch(source)) == [["a", "b"], ["c"]]
    assert ledger.lines("begin") == [["begin", "Batches.0@0", str(os.getpid())]]
    assert ledger.verbs() == f"begin {EPOCH} {EPOCH}"
    assert ledger.ids() == ["-"] * 6


def test_it_stands_in_for_the_iterable(ledger):
    source = Batches()
    watched = watch(source)
    watched.shape = "round"
    assert (len(watched), watched.colour, source.shape) == (2, "red", "round")


def test_loaders_and_ranks_have_their_own_streams(ledger, monkeypatch):
    monkeypatch.setenv("RANK", "3")
    for watched in [watch(Batches()), watch(Batches()), watch([1], "validation")]:
        list(watched)
    names = [row[1] for row in ledger.lines("begin")]
    assert names == ["Batches.0@3", "Batches.1@3", "validation.0@3"]


def test_a_break_is_a_stop_and_an_error_is_not(ledger):
    def failing():
        yield ["a"]
        raise OSError

    for _ in watch(Batches(), "left"):
        break
    with pytest.raises(OSError):
        list(watch(failing(), "failed"))
    assert ledger.verbs("left.0@0") == "begin wait sample sample batch stop"
    assert ledger.verbs("failed.0@0") == "begin wait sample batch wait begin"


@pytest.mark.parametrize("error", ["OSError", "KeyboardInterrupt"])
def test_work_after_an_exception_is_no_hang(command, build, error):
    script = f"""if True:
        import time, loaderlab
        def batches():
            yield ["a"]
            raise {error}
        try:
            list(loaderlab.watch(batches()))
        finally:
            for _ in range(30):
                print("saving", flush=True)
                time.sleep(0.05)
            exit(1)
    """
    options = ["--stall", "1s", "--expect", "error", "--env", f"PYTHONPATH={build}/python"]
    command("run", *options, "--", sys.executable, "-B", "-c", script)


def test_a_generator_has_one_epoch_across_loops(ledger):
    watched = watch(batch for batch in Batches())
    assert next(watched) == ["a", "b"]
    assert list(watched) == [["c"]]
    assert list(watched) == []
    assert ledger.verbs() == f"begin {EPOCH}"


class Rewinding:
    """Its own iterator, as DALI's and MXNet's are."""

    def __iter__(self):
        self.reset()
        return self

    def __next__(self):
        return next(self.batches)

    def reset(self):
        self.batches = iter(Batches())


def test_an_iterator_that_rewinds_has_an_epoch_for_each_pass(ledger):
    watched = watch(Rewinding())
    assert list(watched) == list(watched) == [["a", "b"], ["c"]]
    watched.reset()
    assert [next(watched, None) for _ in range(3)] == [["a", "b"], ["c"], None]
    assert ledger.verbs() == f"begin {EPOCH} {EPOCH} {EPOCH}"


def test_next_does_not_rewind_an_iterator(ledger):
    source = iter(Rewinding())
    next(source)
    assert next(watch(source)) == ["c"]


def test_loops_that_take_turns_never_share_an_epoch(ledger):
    watched = watch(Batches())
    first, second = iter(watched), iter(watched)
    for _ in range(3):
        next(first, None), next(second, None)
    assert ledger.verbs("Batches.0@0") == ledger.verbs("Batches.1@0") == f"begin {EPOCH}"


def test_ids_stay_one_field_whatever_they_hold(ledger):
    list(watch([{"key": ["a\tb\nbatch", b"\xff", "é"]}], ids=lambda batch: batch["key"]))
    list(watch([(numpy.ones((2, 3)), numpy.array([7, 9]))], ids=lambda batch: batch[1]))
    list(watch([("some text", 4)], ids=lambda sample: sample[1], batched=False))
    assert ledger.ids() == ["a\\x09b\\x0abatch", "\\xff", "é", "7", "9", "4"]


def test_a_forked_child_leaves_its_parents_epoch_alone(ledger, python):
    python("""
        import os, loaderlab
        batches = loaderlab.watch(iter([["a"], ["b"]]))
        next(batches)
        if os.fork() == 0:
            raise SystemExit
        os.wait()
    """)
    assert ledger.verbs() == "begin wait sample batch stop"


def test_each_batch_waits_for_the_go_ahead(ledger, monkeypatch):
    name = f"loaderlab-test-{os.getpid()}"
    monkeypatch.setenv("LOADERLAB_AGENT", name)
    seen = []

    def agent(listener):
        with listener, listener.accept()[0] as link:
            for _ in range(2):
                seen.append((link.recv(16), ledger.lines()[-1][0]))
                link.send(b"0")

    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind("\0" + name)
    listener.listen()
    thread = threading.Thread(target=agent, args=(listener,), daemon=True)
    thread.start()
    batches = iter(watch(Batches()))
    next(batches)
    assert seen == [(b"sync", "begin"), (b"sync", "batch")]
    thread.join()
    assert list(batches) == [["c"]]  # and an agent that is gone holds nothing up
