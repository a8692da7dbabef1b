# An IterableDataset of Hugging Face's over shards of rows. It fetches by HTTP, or with `s3` from a
# bucket that it lists.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python trainers datasets
  needs_module trainers s3fs
  provides parquet arrow arrow-file jsonl names-shards ledger pacing fetches s3
  if wants s3; then provides lists; else provides probes; fi
  # It cannot open a compressed file in S3 at all, so no scenario should choose one.
  if ! wants s3 || wants jsonl-gz; then provides jsonl-gz; fi
}

adapter_command() {
  if wants s3; then runs_rows datasets_rows_loader.py s3; else runs_rows datasets_rows_loader.py http; fi
}
