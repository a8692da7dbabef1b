# pyarrow's datasets, over local shards of rows or from S3.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python stores pyarrow
  provides parquet arrow arrow-file jsonl jsonl-gz names-shards ledger pacing fetches lists ranges
}

adapter_command() {
  if wants fetches && [[ $LOAD_FORMAT == arrow ]]; then does_not_apply "it reads only local streams"; fi
  if wants ranges && [[ $LOAD_FORMAT == jsonl* ]]; then does_not_apply "it reads so small a file at once"; fi
  runs_rows pyarrow_loader.py s3
}
