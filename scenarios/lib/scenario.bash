# The words in which scenarios are written (docs/scenarios.md). All but `accept` only take notes.
# `accept` sends them to the suite (lab/suite/bats.c), which runs the trial and has it judged.
# shellcheck disable=SC2034 # the variables are read by scenarios and adapters

# shellcheck source=scenarios/lib/subject.bash
source "${BASH_SOURCE[0]%/*}/subject.bash"
# shellcheck source=scenarios/lib/data.bash
source "${BASH_SOURCE[0]%/*}/data.bash"
# shellcheck source=/dev/null
source "${LOADERLAB_SUITE_DESCRIPTION:-/dev/null}"
# shellcheck source=/dev/null
source "$LOADERLAB_SUITE_ADAPTER"

LOAD_BATCH=8 LOAD_SIZE=32 LOAD_WORKERS=2 LOAD_EPOCHS=1
LOAD_STEP_TIME=0 LOAD_HOLD=0 LOAD_MAX_BATCHES=0
declare -ga scenario_options=() promised=() expected_output=() checks=(--check)
accepted=0 is_timed=0
# While the suite only asks what the trial would be, bats need not trace each command: that takes
# most of its time.
[[ -n ${LOADERLAB_SUITE_RECORD:-} ]] || set +o functrace
# bats has this only from 1.4 on.
BATS_TEST_TMPDIR=${BATS_TEST_TMPDIR:-$(mktemp -d)}

mistake() {
  echo "$*" >&2
  return 1
}

before_accept() {
  ((accepted == 0)) || mistake "${FUNCNAME[1]} must come before accept, and a scenario has one trial"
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
  before_accept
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
  before_accept
  for feature in "$@"; do
    if has "$feature"; then wanted+=("$feature"); fi
  done
  choose_format
}

# workload NAME=VALUE...: sets LOAD_NAME.
workload() {
  local setting name
  before_accept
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
  before_accept
  scenario_options+=("$@")
}

# Its throughput is to be shown, so no other trial runs beside it.
timed() {
  before_accept
  is_timed=1
}

# For a setting that fails even with no fault, so that there is nothing to compare with.
without_control() {
  before_accept
  checks=(--unique)
}

# twin CAUSE: a fault that never fires is `avoided`, if it does fire in that broken reproducer.
twin() {
  before_accept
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
  before_accept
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

send() {
  printf '%s\0' "$@" >&42
}

# A scenario's variables, directory, umask and ulimits hold for its trial too.
send_surroundings() {
  local setting
  while IFS= read -rd '' setting; do
    send "export=$setting"
  done < <(PATH=${PATH/"$BATS_LIBEXEC:"/} env -0)
  send "directory=$(pwd -P)" "umask=$(umask)" "shell=$BASHPID"
}

# accept OUTCOME... [--says REGEX]...: asks for the trial, and leaves its record in $RECORD.
accept() {
  local outcomes options status IFS=$' \t\n'
  before_accept
  read_expectation "$@"
  ((${#promised[@]} == 0)) || outcomes=("${promised[@]}")
  provide_data
  adapter_command
  accepted=1

  printf -v options %s, "${outcomes[@]}"
  options=(--expect "${options%,}" "${expected_output[@]}" "${checks[@]}")
  if has ledger; then options+=(--expect-ledger); else options+=(--ledger-optional); fi
  [[ -z ${twin_program:-} ]] || options+=(--twin "$twin_program" --twin "$LOAD_DATA")
  options+=("${scenario_options[@]}")
  send "scenario=$BATS_TEST_DESCRIPTION" "data=$data_directory" "timed=$is_timed" \
    "${subject_options[@]/#/adapter=}" "${options[@]/#/option=}" "${subject_command[@]/#/command=}"
  RECORD=${LOADERLAB_SUITE_RECORD:-}
  if [[ -z $RECORD ]]; then
    send end
    skip "the suite only asks what the trial would be"
  fi
  send_surroundings
  send end
  read -r status <&42
  return "$status"
}
