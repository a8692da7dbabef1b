# mistake: The fallback for /dev/shm is a private mapping, so the main process sees only zeros.
# trigger: no-shm
# random: none
import mmap
import tempfile

from lib.common import BROKEN, PHOTOS, Sample, Stream, batched, label_of, load
from lib.workers import Worker

SLOT = 4096
SIZE = SLOT * len(PHOTOS)

try:
    with tempfile.TemporaryFile(dir="/dev/shm") as file:
        file.truncate(SIZE)
        memory = mmap.mmap(file.fileno(), SIZE)
except OSError:
    memory = mmap.mmap(-1, SIZE, mmap.MAP_PRIVATE if BROKEN else mmap.MAP_SHARED)


def work():
    for index, path in enumerate(PHOTOS):
        pixels = load(path).pixels
        place = slice(index * SLOT, index * SLOT + len(pixels))
        memory[place] = pixels
        yield path, place


Stream().epoch(
    batched(Sample(path, label_of(path), memory[place]) for path, place in Worker(work()))
)
