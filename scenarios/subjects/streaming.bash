# MosaicML's Streaming over MDS shards. They are local, or it fetches them from S3.
# shellcheck disable=SC2034 # scenario.bash reads SUBJECT_ONCE_BEGUN

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python streaming streaming
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  provides read-calls resumes-in-order fetches
  reads_packed mds '*.mds'
  # Faults in forks are for its workers, not for what it starts while it opens its data.
  SUBJECT_ONCE_BEGUN=:after=begin
}

adapter_command() {
  runs_workload streaming_loader.py
  runs_checkpoints
  # Forked workers would share the connection by which it has fetched its index, and take one
  # another's replies.
  if wants fetches; then runs --fetch --workers 0; fi
}
