"""Device batches, on the CUDA stand-in: its copies complete late, and only in stream order."""

import textwrap

import pytest

PRELUDE = """
import ctypes, sys, loaderlab, numpy
from ctypes import byref, c_size_t, c_void_p

def loader(device, **options):
    return loaderlab.Loader(sys.argv[1], 4, size=16, workers=1, device=device, **options)
"""


@pytest.fixture
def run(python, build, photos):
    stand_in = str(build / "lib/loaderlab/cuda-model")
    return lambda source: python(
        PRELUDE + textwrap.dedent(source), photos, LD_LIBRARY_PATH=stand_in
    )


def test_a_cpu_loader_leaves_cuda_alone(run):
    run("""
        list(loader("cpu"))
        assert "libcuda" not in open("/proc/self/maps").read()
    """)


def test_plain_cuda_is_the_device_that_pytorch_was_set_to(run):
    run("""
        import os, types
        os.environ["CUDA_VISIBLE_DEVICES"] = "0,1"
        cuda = types.SimpleNamespace(is_initialized=lambda: False, current_device=lambda: 1)
        sys.modules["torch.cuda"] = cuda
        assert loader("cuda").info.device == "cuda:0"
        cuda.is_initialized = lambda: True
        assert [loader(name).info.device for name in ("cuda", "cuda:0")] == ["cuda:1", "cuda:0"]
    """)


def test_a_device_batch_reaches_the_host_only_as_a_copy(run):
    run("""
        for on_host, on_device in zip(loader("cpu"), loader(0)):
            for expected, array in zip(on_host, on_device):
                assert (array.device, array.__dlpack_device__()) == ("cuda:0", (2, 0))
                assert numpy.array_equal(array.numpy(), expected)
                capsule = array.__dlpack__(dl_device=(1, 0))
                exporter = type("Exporter", (), {"__dlpack__": lambda *a, **k: capsule})()
                assert numpy.array_equal(numpy.from_dlpack(exporter), expected)
        for refused in (lambda: numpy.asarray(array), lambda: array.__dlpack__(copy=True)):
            try:
                refused()
                sys.exit("it was not refused")
            except (TypeError, BufferError):
                pass
    """)


def test_a_consumers_stream_sees_each_batch_whole_though_it_runs_late(run):
    run("""
        expected = [images.tobytes() for images, _ in loader("cpu")]
        batches = loader("cuda")
        mapped = [line.rstrip().split(maxsplit=5)[-1] for line in open("/proc/self/maps")]
        cuda = ctypes.CDLL(next(path for path in mapped if "libcudart" in path))
        ctypes.pythonapi.PyCapsule_GetPointer.restype = c_void_p
        size, stream, copies = len(expected[0]), c_void_p(), c_void_p()
        NON_BLOCKING, TO_HOST = 1, 2
        assert cuda.cudaStreamCreateWithFlags(byref(stream), NON_BLOCKING) == 0
        assert cuda.cudaHostAlloc(byref(copies), c_size_t(size * len(expected)), 0) == 0
        for number, (images, _) in enumerate(batches):
            capsule = images.__dlpack__(stream=stream.value)
            tensor = ctypes.pythonapi.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor")
            to, source = c_void_p(copies.value + number * size), c_void_p.from_address(tensor)
            assert cuda.cudaMemcpyAsync(to, source, c_size_t(size), TO_HOST, stream) == 0
        del capsule, images, _
        assert cuda.cudaStreamSynchronize(stream) == 0
        assert ctypes.string_at(copies, size * len(expected)) == b"".join(expected)
        cuda.cudaFreeHost(copies), cuda.cudaStreamDestroy(stream)
    """)
