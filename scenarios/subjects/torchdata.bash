# torchdata's StatefulDataLoader over class folders.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python trainers torchdata
  needs_module trainers PIL
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  provides folder read-calls fork-workers spawn-workers worker-timeout
}

adapter_command() {
  runs_workload torchdata_loader.py
  runs_dataloader_settings
  runs_checkpoints
}
