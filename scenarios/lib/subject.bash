# What an adapter may call, and the state of one subject (docs/adapters.md).
# shellcheck disable=SC2034 # the variables are read by adapters and by the rest of lib/

: "${LOADERLAB_SUITE_ADAPTER:?scenarios run through: loaderlab suite --scenarios FILE}"
ADAPTER_DIR=${LOADERLAB_SUITE_ADAPTER%/*}
ROW_FORMATS=(parquet arrow arrow-file tfrecord jsonl jsonl-gz)
FORMATS=(folder recordio webdataset "${ROW_FORMATS[@]}")
WORKER_MODES=(fork-workers spawn-workers fork-server worker-threads no-workers)

# Features that are switched on: at first those of --subject NAME:FEATURE,...
declare -ga wanted=() subject_command=() subject_options=()
[[ $LOADERLAB_SUITE_SUBJECT != *:* ]] || IFS=, read -ra wanted <<<"${LOADERLAB_SUITE_SUBJECT#*:}"

# among WORD LIST...
among() {
  [[ " ${*:2} " == *" $1 "* ]]
}

has() {
  among "$1" "$SUBJECT_FEATURES"
}

wants() {
  among "$1" "${wanted[@]}"
}

# For adapter_describe.

provides() {
  SUBJECT_FEATURES+=" $*"
}

# withhold FEATURE: takes back one that it has provided.
withhold() {
  SUBJECT_FEATURES="$SUBJECT_FEATURES "
  SUBJECT_FEATURES=${SUBJECT_FEATURES// $1 / }
}

# could_provide FEATURE STEP: a scenario that requires it is skipped with the step to take.
could_provide() {
  printf -v "SUBJECT_STEP_${1//[^[:alnum:]]/_}" %s "$2"
}

version() {
  SUBJECT_VERSION=$*
}

missing() {
  SUBJECT_MISSING=$*
  exit 0
}

# needs_python ENVIRONMENT MODULE: sets SUBJECT_PYTHON, and the version to the module's.
needs_python() {
  local found
  SUBJECT_PYTHON=$("$LOADERLAB" --find-python "$1" ${LOADERLAB_SUITE_PYTHON:+"$LOADERLAB_SUITE_PYTHON"} 2>&1) ||
    missing "${SUBJECT_PYTHON#loaderlab: }"
  found=$("$SUBJECT_PYTHON" -c "import $2 as module
print(getattr(module, '__version__', 'unknown'))" 2>/dev/null) ||
    missing "$SUBJECT_PYTHON cannot import $2: run ci/peers $1, or name your interpreter with --python"
  version "${found##*$'\n'}"
}

# For adapter_command.

runs() {
  subject_command+=("$@")
}

# does_not_apply REASON: a skip that reports only count, since nothing could be done about it.
does_not_apply() {
  skip "does not apply: $*"
}

trial_options() {
  subject_options+=("$@")
}
