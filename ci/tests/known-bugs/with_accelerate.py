from accelerate import Accelerator, DataLoaderConfiguration, skip_first_batches
from accelerate.data_loader import prepare_data_loader
from torch.utils.data import DataLoader, DistributedSampler

ROWS = list(range(48))


def shuffling_loader():
    return DataLoader(ROWS, batch_size=2, sampler=DistributedSampler(ROWS, 1, 0))


def stateful():
    """It learns its rank as under torchrun."""
    settings = DataLoaderConfiguration(use_stateful_dataloader=True)
    return Accelerator(cpu=True, dataloader_config=settings).prepare(DataLoader(ROWS, batch_size=2))


def shared_out(rank, world_size):
    return prepare_data_loader(shuffling_loader(), num_processes=world_size, process_index=rank)


class Skipping:
    """Resumes as Accelerate's guide to checkpoints says: by counting batches, and skipping them."""

    def __init__(self):
        self.loader = Accelerator(cpu=True).prepare(shuffling_loader())
        self.seen = self.to_skip = 0

    def set_epoch(self, epoch):
        self.loader.set_epoch(epoch)

    def __iter__(self):
        self.seen, self.to_skip = self.to_skip, 0
        return self.count(skip_first_batches(self.loader, self.seen) if self.seen else self.loader)

    def count(self, batches):
        for batch in batches:
            self.seen += 1
            yield batch

    def state_dict(self):
        return {"seen": self.seen}

    def load_state_dict(self, state):
        self.seen = self.to_skip = state["seen"]
