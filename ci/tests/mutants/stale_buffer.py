# mistake: A failed read leaves the last file in the shared buffer, which is decoded again.
# trigger: read-error
# shows: by which read fails
# random: none
from lib.common import BROKEN, PHOTOS, Sample, Stream, batched, decode, label_of, log


class Reader:
    def __init__(self):
        self.buffer = bytearray(b"\xff\xd8\xff\xd9".ljust(65536))
        self.size = 4

    def fill(self, path):
        with open(path, "rb") as file:
            self.size = file.readinto(self.buffer)

    def load(self, path):
        try:
            self.fill(path)
        except OSError as error:
            log(f"{path}: {error}")
            if not BROKEN:
                self.fill(path)
        return Sample(path, label_of(path), decode(self.buffer[: self.size]))


Stream().epoch(batched(map(Reader().load, PHOTOS)))
