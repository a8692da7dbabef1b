# Grain over class folders. Its workers are always spawned, and hand batches over in named objects.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python grain-images grain
  needs_module grain-images PIL
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  provides folder read-calls resumes-in-order
}

adapter_command() {
  runs_workload grain_loader.py
  runs_checkpoints
}
