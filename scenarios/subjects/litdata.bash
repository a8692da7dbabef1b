# LitData over chunks, which it maps. They are local, or it fetches them from S3.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python litdata litdata
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers fetches
  reads_packed chunks '*.bin'
}

adapter_command() {
  runs_workload litdata_loader.py
  runs_checkpoints
  if wants fetches; then runs --fetch; fi
}
