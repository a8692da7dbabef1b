# The words in which scenarios are written (docs/scenarios.md). All but `accept` only take notes;
# `accept` runs the trial.
# shellcheck disable=SC2034 # the variables are read by scenarios and adapters

# shellcheck source=scenarios/lib/subject.bash
source "${BASH_SOURCE[0]%/*}/subject.bash"
# shellcheck source=scenarios/lib/data.bash
source "${BASH_SOURCE[0]%/*}/data.bash"
# shellcheck source=/dev/null
source "$LOADERLAB_SUITE_DESCRIPTION"
# shellcheck source=/dev/null
source "$LOADERLAB_SUITE_ADAPTER"

LOAD_BATCH=8 LOAD_SIZE=32 LOAD_WORKERS=2 LOAD_EPOCHS=1
LOAD_STEP_TIME=0 LOAD_HOLD=0 LOAD_MAX_BATCHES=0
declare -ga scenario_options=() promised=() expected_output=() checks=(--check)
judged=0

mistake() {
  echo "$*" >&2
  return 1
}

not_yet_judged() {
  ((judged == 0)) || mistake "${FUNCNAME[1]} must come before accept, and a scenario has one trial"
}

# Sets LOAD_FORMAT, and two globs: FILES, which hold the samples, and DATASET, their directory.
choose_format() {
  local format
  LOAD_FORMAT=
  for format in "${FORMATS[@]}"; do
    if wants "$format" || { [[ -z $LOAD_FORMAT ]] && has "$format"; }; then LOAD_FORMAT=$format; fi
  done
  case $LOAD_FORMAT in
  recordio) FILES='*.rec' ;;
  webdataset) FILES='*.tar' ;;
  *) FILES="*.${SUBJECT_DATA_SUFFIX:-$LOADERLAB_SUITE_SUFFIX}" ;;
  esac
  data_directory=${SUBJECT_DATA:-${LOAD_FORMAT:+$LOADERLAB_SUITE_DATASETS/$LOAD_FORMAT}}
  DATASET=${data_directory//[][:*\\]/?}
}
choose_format

# requires FEATURE...: skips a subject that lacks one, and switches each on.
requires() {
  local feature
  not_yet_judged
  for feature in "$@"; do
    case $feature in
    data) [[ -n $LOAD_FORMAT ]] || skip "the files of $LOADERLAB_SUITE_SUBJECT are unknown: give --data" ;;
    jpeg-files)
      requires data folder
      [[ ${FILES,,} =~ \.jpe?g$ ]] || skip "most of the data's files are not JPEGs"
      ;;
    *)
      has "$feature" || skip "$LOADERLAB_SUITE_SUBJECT lacks the feature $feature"
      prefers "$feature"
      ;;
    esac
  done
}

# prefers FEATURE...: switches on those that the subject has.
prefers() {
  local feature
  not_yet_judged
  for feature in "$@"; do
    if has "$feature"; then wanted+=("$feature"); fi
  done
  choose_format
}

# workload NAME=VALUE...: sets LOAD_NAME.
workload() {
  local setting name
  not_yet_judged
  for setting in "$@"; do
    name=${setting%%=*}
    case $name in
    batch | size | workers | epochs) ;;
    step-time | hold | max-batches) requires pacing ;;
    *) mistake "workload has no setting '$name'" ;;
    esac
    name=${name//-/_}
    printf -v "LOAD_${name^^}" %s "${setting#*=}"
  done
}

# trial OPTION...: options of `loaderlab run`.
trial() {
  not_yet_judged
  scenario_options+=("$@")
}

# For a setting that fails even with no fault, so that there is nothing to compare with.
without_control() {
  not_yet_judged
  checks=(--unique)
}

# twin CAUSE: a fault that never fires is `avoided`, if it does fire in that broken reproducer.
twin() {
  not_yet_judged
  twin_program=${LOADERLAB%/*/*}/libexec/loaderlab/reproducers/$1/broken
  [[ -x $twin_program ]] || mistake "there is no twin at $twin_program"
}

# Reads OUTCOME... [--says REGEX]... into `outcomes` and `expected_output`.
read_expectation() {
  outcomes=()
  while (($# > 0)); do
    if [[ $1 == --says ]]; then
      expected_output+=("--expect-output=${2:?--says needs a pattern}")
      shift
    else
      outcomes+=("$1")
    fi
    shift
  done
}

# promise FEATURE [OUTCOME...] [--says REGEX]...: what a subject with that feature is held to.
promise() {
  local outcomes
  not_yet_judged
  has "$1" || return 0
  read_expectation "${@:2}"
  ((${#outcomes[@]} == 0)) || promised=("${outcomes[@]}")
}

# Sets LOAD_DATA, which is what a loader opens.
provide_data() {
  LOAD_DATA=$data_directory
  [[ -z ${SUBJECT_DATA:-} && -n $LOAD_FORMAT ]] || return 0
  make_dataset "$LOAD_FORMAT" "$data_directory"
  if [[ $LOAD_FORMAT == recordio ]]; then LOAD_DATA=$data_directory/data.rec; fi
}

# Only trials that change the data need a copy of their own.
changes_data() {
  [[ ${scenario_options[*]} =~ --damage|[\ =](open|read|mmap):(unlink|truncate) ]]
}

may_spoil_pixels() {
  [[ ${scenario_options[*]} =~ --damage|[\ =](open|read|mmap):(truncate|short|flip|interleave) ]]
}

may_lose_samples() {
  [[ ${scenario_options[*]} =~ [\ =](open|read|mmap):(error|unlink) ]]
}

record_has() {
  jq -e "$1" "$RECORD" >/dev/null
}

# Unless digests were compared, finishing is also what silent corruption looks like.
doubt_unchecked_finish() {
  local who=$LOADERLAB_SUITE_SUBJECT
  record_has '(.outcome | IN("ok", "skipped")) and .checked != "digests"' || return 0
  if record_has '(.batches // 0) + .samples.delivered == 0'; then
    if has ledger && record_has '.exit != null'; then
      mistake "$who provides the feature ledger, but finished without writing one"
    elif may_spoil_pixels || may_lose_samples; then
      skip "$who finished, and it takes a ledger to know whether its samples were right"
    fi
  elif may_spoil_pixels; then
    skip "$who finished, but its pixels could not be compared: seed its augmentation, or turn it off"
  fi
}

# accept OUTCOME... [--says REGEX]...: runs the trial, and leaves its record in $RECORD.
accept() {
  local outcomes options status=0 said=$BATS_TEST_TMPDIR/said IFS=$' \t\n'
  not_yet_judged
  read_expectation "$@"
  ((${#promised[@]} == 0)) || outcomes=("${promised[@]}")
  if changes_data; then requires data; fi
  provide_data
  adapter_command
  judged=1

  RECORD=$LOADERLAB_SUITE_RESULTS/result-$BATS_TEST_NUMBER.json
  printf -v options %s, "${outcomes[@]}"
  options=(--json "$RECORD" --expect "${options%,}" "${expected_output[@]}" "${checks[@]}" --quiet
    --controls "$LOADERLAB_SUITE_CONTROLS" --seed "$LOADERLAB_SUITE_SEED")
  [[ -z $LOADERLAB_SUITE_SHM ]] || options+=(--shm "$LOADERLAB_SUITE_SHM")
  [[ -z ${twin_program:-} ]] || options+=(--twin "$twin_program" --twin "$LOAD_DATA")
  if changes_data; then options+=(--data "$data_directory"); fi
  # bats waits for whoever holds its descriptor 3.
  "$LOADERLAB" run "${options[@]}" "${subject_options[@]}" "${suite_options[@]}" \
    "${scenario_options[@]}" -- "${subject_command[@]}" >"$said" 2>&1 3>&- 4>&- || status=$?
  ((status != 77)) || skip "it cannot run here"
  # The last line printed explains a failure, so a trial that passed prints none.
  if ((status != 0)); then
    cat "$said"
    return "$status"
  fi
  doubt_unchecked_finish
}
