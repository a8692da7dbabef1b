# mistake: The main process keeps the pipe's write end open, so it never sees the worker's death.
# trigger: killed-worker
# random: none
from lib.common import BROKEN, PHOTOS, Stream, batched, load
from lib.workers import FORK

PLAN = list(batched(PHOTOS))
reader, writer = FORK.Pipe(duplex=False)


def work():
    reader.close()
    for paths in PLAN:
        writer.send([load(path) for path in paths])


FORK.Process(target=work, daemon=True).start()
if not BROKEN:
    writer.close()
Stream().epoch(reader.recv() for _ in PLAN)
