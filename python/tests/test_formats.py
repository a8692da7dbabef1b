"""What the first release saved and declared holds for good. Add to formats/; change nothing."""

import json
from pathlib import Path

import cffi
import loaderlab
import pytest
from loaderlab import _native

FORMATS = Path(__file__).parent / "formats"
REST_OF_EPOCH = (FORMATS / "state-1.ids").read_text().split()


def test_a_state_dict_goes_on_with_the_same_samples(photos):
    with loaderlab.Loader(photos, 8, size=8, workers=0, seed=7) as loader:
        loader.load_state_dict(json.loads((FORMATS / "state-dict-1.json").read_text()))
        assert loader.epoch == 1
        assert [name for batch in loader for name in batch.ids] == REST_OF_EPOCH
        with pytest.raises(loaderlab.StateError, match=r"has version 2, .*upgrade"):
            loader.load_state_dict({"version": 2})


def test_a_saved_state_goes_on_with_the_same_samples(command, photos, ledger, tmp_path):
    load = ["load", photos, "--batch=8", "--size=8", "--seed=7", "--shuffle", "--epochs=2"]
    command(*load, "--resume", FORMATS / "state-1.json")
    assert ledger.ids() == REST_OF_EPOCH
    (tmp_path / "newer").write_text('{"schema": 2}')
    refusal = command(*load, "--resume", tmp_path / "newer", check=False)
    assert "has schema 2, and this loaderlab reads up to 1: upgrade it" in refusal.stderr


def test_a_state_of_three_ranks_goes_on_with_one(command, photos, ledger):
    load = ["load", photos, "--batch=2", "--size=8", "--seed=7", "--shuffle", "--epochs=2"]
    command(*load, "--drop-last", "--resume", FORMATS / "state-1-ranks.json")
    assert ledger.ids() == REST_OF_EPOCH[2:]  # it was saved after 18 samples, the others after 16


def read_headers(root):
    ffi = cffi.FFI()
    for header in ("loaderlab/types.h", "loaderlab.h", "loaderlab/scan.h"):
        ffi.cdef(_native._NOT_FOR_CFFI.sub("", (root / "loader/include" / header).read_text()))
    return ffi


def describe_abi(ffi, build):
    library = ffi.dlopen(str(build / "lib/libloaderlab.so"))
    for name in dir(library):
        value = getattr(library, name)
        yield f"{name}: {value if isinstance(value, int) else ffi.typeof(value).cname}"
    for name in ffi.list_types()[0]:
        for member, field in getattr(ffi.typeof(name), "fields", None) or ():
            yield f"{name}.{member}: {field.type.cname} at {field.offset}"
    yield f"sizeof(ll_error): {ffi.sizeof('ll_error')}"  # callers allocate it, and give no size


def test_the_c_api_only_grows(root, build):
    released = set((FORMATS / "abi-0.1.txt").read_text().splitlines())
    assert released - set(describe_abi(read_headers(root), build)) == set()


@pytest.mark.parametrize("name", ["ll_options", "ll_scan_options"])
def test_a_new_option_cannot_hide_in_padding(root, name):
    ffi = read_headers(root)
    _, last = ffi.typeof(name).fields[-1]
    assert last.offset + ffi.sizeof(last.type) == ffi.sizeof(name)
