import dataclasses
import datetime
import io
import pathlib
import threading
import types

import numpy
import pytest
from loaderlab.digest import digest_batch, digest_sample
from PIL import Image


@dataclasses.dataclass
class Pair:
    pixels: object
    label: object


class Slotted:
    __slots__ = ("__private", "unset")

    def __init__(self, value):
        self.__private = value


def pixels(numbers):
    return numpy.stack([numpy.full((3, 4, 4), n, "float32") for n in numbers])


COLLATIONS = {
    "array": pixels,
    "tuple": lambda ns: (pixels(ns), numpy.array(ns)),
    "strings": lambda ns: [f"text {n}" for n in ns],
    "string array": lambda ns: numpy.array(["x" * n for n in ns]),
    "array and names": lambda ns: [pixels(ns), tuple(f"{n}.jpg" for n in ns)],
    "nested dict": lambda ns: {"x": pixels(ns), "meta": {"n": list(ns), "split": "train"}},
    "ragged": lambda ns: [numpy.zeros(n + 10) for n in ns],
    "list of dicts": lambda ns: [{"n": n} for n in ns],
    "dataclass": lambda ns: Pair(pixels(ns), list(ns)),
    "slots": lambda ns: Slotted(pixels(ns)),
    "dates": lambda ns: [datetime.date(2000, 1, n) for n in ns],
    "strided": lambda ns: numpy.asfortranarray(pixels(ns))[:, :, ::2],
    "images": lambda ns: [Image.new("L", (2, 2), n) for n in ns],
    "paths": lambda ns: [pathlib.Path(f"{n}.jpg") for n in ns],
}


@pytest.mark.parametrize("collate", COLLATIONS.values(), ids=list(COLLATIONS))
def test_a_digest_belongs_to_the_sample_whatever_its_batch(collate):
    one, two, three, four, five = digests = digest_batch(collate([1, 2, 3, 4, 5]))
    assert len(set(digests)) == 5
    assert digest_batch(collate([4, 1])) == [four, one]
    assert digest_batch(collate([5, 3, 2]), 3) == [five, three, two]


def test_the_label_the_shape_and_the_type_all_count():
    zeros = numpy.zeros(4, "int32")
    variants = [(zeros, 0), (zeros, 1), (zeros.reshape(2, 2), 0), (zeros.view("float32"), 0)]
    variants += ["1", b"1", 1, 1.0, None, ["ab", "c"], ["a", "bc"], {"a": 1}, {"b": 1}]
    assert len({digest_sample(variant) for variant in variants}) == len(variants)


def test_addresses_order_of_keys_and_cycles_do_not_count():
    cycle = []
    cycle.append(cycle)
    first, second = object(), object()
    assert digest_sample({"a": first, "b": cycle}) == digest_sample({"b": cycle, "a": second})


def test_a_batch_that_lost_samples_is_told_from_one_that_is_time_first():
    assert len(digest_batch((pixels([1, 2]), [1, 2]), 8)) == 2
    assert digest_batch(None, 8) == []
    assert len(digest_batch(numpy.zeros((5, 8)), 8)) == 8
    assert len(digest_batch(numpy.zeros(100), 8)) == 8


def test_a_single_value_is_one_sample():
    assert digest_batch("a line of text") == [digest_sample("a line of text")]


def test_what_a_sample_only_refers_to_is_not_walked_again_and_again():
    visits = []

    class Node:
        def __fspath__(self):
            visits.append(self)
            return "leaf"

    root = types.SimpleNamespace(leaf=Node(), library=types.ModuleType("library"))
    root.library.leaf = Node()
    root.children = [types.SimpleNamespace(parent=root) for _ in range(10)]
    digest_sample(root)
    assert len(visits) == 1


def test_a_container_with_a_tensors_methods_is_still_a_container():
    class TensorDict(dict):
        data_ptr = detach = None

    assert digest_batch(TensorDict(x=pixels([1, 2]))) == digest_batch({"x": pixels([1, 2])})


def test_a_batch_that_can_be_called_is_still_digested_by_its_contents():
    class Graph(types.SimpleNamespace):
        def __call__(self):
            pass

    assert digest_sample(Graph(x=pixels([1]))) != digest_sample(Graph(x=pixels([2])))


def test_a_file_in_memory_is_digested_by_its_bytes():
    assert digest_sample(io.BytesIO(b"whole")) != digest_sample(io.BytesIO(b"cut"))


@pytest.mark.parametrize(
    ("base", "items"), [(dict, {"x": pixels([1, 2])}), (list, [pixels([1, 2])])]
)
def test_what_a_container_carries_as_attributes_counts_for_its_own_sample(base, items):
    def digests(masks):
        batch = type("Batch", (base,), {})(items)
        batch.mask = pixels(masks)
        return digest_batch(batch, 2)

    right, wrong = digests([3, 4]), digests([3, 5])
    assert right[0] == wrong[0] and right[1] != wrong[1]


def test_a_native_object_counts_by_its_pickled_state_and_else_by_its_type():
    assert digest_sample(iter([1])) == digest_sample(iter([1])) != digest_sample(iter([2]))
    assert digest_sample(threading.Lock()) == digest_sample(threading.Lock())
