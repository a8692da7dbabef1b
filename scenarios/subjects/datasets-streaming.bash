# An IterableDataset of Hugging Face's over Parquet files, in a StatefulDataLoader.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python trainers datasets
  needs_module trainers torchdata
  needs_module trainers PIL
  provides ledger pacing checkpoints worker-processes threads-in-workers no-workers
  provides read-calls
  reads_packed parquet '*.parquet'
}

adapter_command() {
  runs_workload datasets_loader.py
  runs --streaming
  runs_checkpoints
}
