# WebDataset's tar reader, in the workers of PyTorch's DataLoader.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python torch webdataset
  provides webdataset ledger pacing read-calls worker-processes worker-timeout named-shm pin-thread
  provides fork-workers spawn-workers fork-server no-workers threads-in-workers fetches
}

adapter_command() {
  runs_workload webdataset_loader.py
  runs_dataloader_settings
  if wants fetches; then runs --fetch; fi
}
