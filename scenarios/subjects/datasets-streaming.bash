# An IterableDataset of Hugging Face's over Parquet files, in a StatefulDataLoader.
# shellcheck disable=SC2034 # scenario.bash reads SUBJECT_ONCE_BEGUN

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python trainers datasets
  needs_module trainers torchdata
  needs_module trainers PIL
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  provides read-calls
  reads_packed parquet '*.parquet'
  # Faults in forks are for its workers, not for what it starts while it opens its data.
  SUBJECT_ONCE_BEGUN=:after=begin
}

adapter_command() {
  runs_workload datasets_loader.py
  runs --streaming
  runs_checkpoints
}
