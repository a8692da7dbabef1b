import tempfile

from streaming import MDSWriter, StreamingDataLoader, StreamingDataset

FOLDER = tempfile.mkdtemp()
with MDSWriter(out=FOLDER, columns={"id": "int"}) as writer:
    for number in range(24):
        writer.write({"id": number})


def plain():
    return StreamingDataLoader(StreamingDataset(local=FOLDER, batch_size=4), batch_size=4)
