# LitData over local chunks, which it maps.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python litdata litdata
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  reads_packed chunks '*.bin'
}

adapter_command() {
  runs_workload litdata_loader.py
  runs_checkpoints
}
