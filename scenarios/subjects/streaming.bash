# MosaicML's Streaming over local MDS shards.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python streaming streaming
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  provides read-calls resumes-in-order
  reads_packed mds '*.mds'
}

adapter_command() {
  runs_workload streaming_loader.py
  runs_checkpoints
}
