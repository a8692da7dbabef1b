# The words in which scenarios are written (docs/extending.md). All but `accept` only take notes.
# `accept` sends them to the suite (lab/suite/bats.c), which runs the trial and has it judged.
#
# A comment above each word says what it does. A scenario can also read:
#
#   FILES        a glob for the files that hold the samples; read it after `requires`
#   OBJECTS      the same for what the subject fetches, after `requires fetches`
#   DATASET      a glob for their directory
#   MIDWAY       a fault's filters for a call in mid-epoch
#   ONCE_BEGUN   ":after=begin" for a watched command, whose imports should be spared; else empty
#   RECORD       after `accept`, the record's path. A check of it that fails makes the trial fail
#
# Beside the features of subject.bash, `requires` knows `data` (the subject's files are known),
# `local-data` (and it does not fetch them), `image-files` and `jpeg-files`. Any other name must be
# provided by a subject of the suite, or declared by `own_features NAME...`.
#
# A title names the trial in reports and baselines, and must be free of " $ ` \ and #. After the
# comment "bats test_tags=one-size" a scenario runs only at the largest size of /dev/shm, and
# "bats file_tags=one-size" does that for the rest of the file. A replay line leaves out the
# scenario's umask, ulimits and own checks; `suite --filter` repeats them all.
#
# Each trial has a bats of its own, so setup_file runs for each, and BATS_FILE_TMPDIR is not shared.
# BATS_TEST_TIMEOUT counts the wait for a turn, so use `trial --timeout`.
#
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
LOAD_CHECKPOINT=loaderlab-checkpoint LOAD_CHECKPOINT_EVERY=5
declare -ga scenario_options=() promised=() expected_output=() changed_settings=() checks=(--check)
accepted=0 is_timed=0 is_race=0 is_baseline=0
# Generated data has 256 samples, of which the 40th is well within the epoch. Other data is counted.
ONCE_BEGUN=${SUBJECT_ONCE_BEGUN:-} MIDWAY=when=40 SOON=when=3
[[ -z ${SUBJECT_DATA:-} ]] || MIDWAY=when=50% SOON=when=1
if among reads-in-epochs "${SUBJECT_FEATURES:-}"; then MIDWAY=${ONCE_BEGUN:+after=begin:}$MIDWAY; fi
if among fetched-data "${SUBJECT_FEATURES:-}"; then wanted+=(fetches); fi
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

# Sets LOAD_FORMAT, and globs: FILES, which hold the samples, DATASET, their directory, and OBJECTS,
# which it fetches.
choose_format() {
  local format
  LOAD_FORMAT=
  for format in "${FORMATS[@]}"; do
    if wants "$format" || { [[ -z $LOAD_FORMAT ]] && has "$format"; }; then LOAD_FORMAT=$format; fi
  done
  case $LOAD_FORMAT in
  recordio) FILES='*.rec' ;;
  webdataset) FILES='*.tar' ;;
  jsonl-gz) FILES='*.jsonl.gz' ;;
  jsonl | parquet | arrow | arrow-file | tfrecord) FILES="*.${LOAD_FORMAT%-file}" ;;
  *) FILES="*.${SUBJECT_DATA_SUFFIX:-$LOADERLAB_SUITE_SUFFIX}" ;;
  esac
  FILES=${SUBJECT_FILES:-$FILES}
  OBJECTS=${SUBJECT_OBJECTS:-$FILES}
  data_directory=${SUBJECT_DATA:-${LOAD_FORMAT:+$LOADERLAB_SUITE_DATASETS/$LOAD_FORMAT}}
  DATASET=${data_directory//[][:*\\]/?}
}
choose_format

# requires FEATURE...: skips a subject that lacks one, and switches each on.
requires() {
  local feature
  before_accept
  check_features "$@"
  for feature in "$@"; do
    case $feature in
    data)
      [[ -n $LOAD_FORMAT ]] || needs_sound_subject
      [[ -n $LOAD_FORMAT ]] || skip "${SUBJECT_STEP_data:-the files of $LOADERLAB_SUITE_SUBJECT are unknown: give --data}"
      ;;
    local-data)
      if wants fetches; then does_not_apply "its data is fetched, and not read from files"; fi
      requires data
      ;;
    jpeg-files | image-files)
      requires data folder
      [[ ${FILES,,} =~ \.jpe?g$ || ($feature == image-files && ${FILES,,} =~ \.(png|webp|bmp|tiff?|gif|p[pg]m)$) ]] ||
        does_not_apply "its data has no ${feature/-/ }"
      ;;
    *)
      has "$feature" || lacks "$feature"
      prefers "$feature"
      ;;
    esac
  done
}

# lacks FEATURE: skips, with the reason and with what would run the scenario.
lacks() {
  local feature=$1 step=SUBJECT_STEP_${1//[^[:alnum:]]/_} reason
  needs_sound_subject
  [[ -z ${!step:-} ]] || skip "${!step}"
  reason=${WITHOUT[$feature]:-it does not provide the feature $feature}
  is_known_for unedited || does_not_apply "$reason"
  if among "$feature" "${FORMATS[@]}"; then reason="its data is in another format"; fi
  if among "$feature" "${OF_WORKERS[@]}" && ! has worker-processes; then lacks worker-processes; fi
  [[ -n ${WITHOUT[$feature]:-} ]] || reason+=". Give --features $feature if it has that"
  does_not_apply "$reason${TO_GAIN[$feature]:+. ${TO_GAIN[$feature]}}"
}

# Whether it is so; the stand-in for any subject has every feature, and is nothing in particular.
is_known_for() {
  check_features "$1"
  among "$1" "${SUBJECT_FEATURES:-}"
}

# excludes FEATURE REASON: the scenario does not apply to a subject that has it.
excludes() {
  if is_known_for "$1"; then does_not_apply "$2"; fi
}

# calls FUNCTION: nor does it to one that is known never to call that function of CUDA's.
calls() {
  if among "$1" "${SUBJECT_UNCALLED:-}"; then does_not_apply "it never calls $1"; fi
}

# The scenario has no fault, and is worth running on a subject that fails with none.
baseline() {
  is_baseline=1
}

needs_sound_subject() {
  ((is_baseline == 0)) || return 0
  excludes fails-by-itself "it fails even with no fault. Mend that first"
}

# prefers FEATURE...: switches on those that the subject has.
prefers() {
  local feature
  before_accept
  check_features "$@"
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
    batch | size | workers | epochs | checkpoint-every) ;;
    step-time | hold | max-batches) requires pacing ;;
    *) mistake "$(refusal "$name" "a setting of workload" batch size workers epochs checkpoint-every step-time hold max-batches)" ;;
    esac
    changed_settings+=("$name")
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

# Its outcome may depend on which process comes first, so it is tried several times.
races() {
  before_accept
  is_race=1
}

# For a setting that fails even with no fault, so that there is nothing to compare with.
without_control() {
  before_accept
  checks=(--unique)
}

# inspect WHAT: in place of a comparison, the trial is searched for that mistake.
inspect() {
  requires training-job
  checks=(--inspect "$1")
}

inspect_coverage() {
  inspect coverage
  ((LOADERLAB_SUITE_GIVEN_SAMPLES == 0)) || trial --samples "$LOADERLAB_SUITE_GIVEN_SAMPLES"
  if is_known_for is-cut && is_known_for whole-epochs; then trial --stop-after 200batches; fi
}

# A stream that has no end repeats itself on purpose, but not within its first batches.
look_for_repeats() {
  without_control
  has whole-epochs || trial --stop-after "$((8 * (SUBJECT_RANKS > 1 ? SUBJECT_RANKS : 1)))batches"
}

# A job that is cut short would never get past its first epoch.
shorten_epochs() {
  is_known_for is-cut || return 0
  if has leaves-epochs && ((SUBJECT_EPOCH_BATCHES > 12)); then workload max-batches=12; fi
  trial --stop-after 100batches
}

# A client may wait for minutes before it gives up or asks again, and that is no hang.
allow_long_waits() {
  trial --timeout "${LOADERLAB_SUITE_LONG_TIMEOUT:-16m}"
}

# Whether what it fetches holds one record after another, with no compression around them.
has_plain_records() {
  [[ ${SUBJECT_OBJECT_FORMAT:-$LOAD_FORMAT} =~ ^(webdataset|arrow|tfrecord|jsonl)$ ]]
}

# twin CAUSE: a fault that never fires is `avoided`, if it does fire in that broken reproducer.
twin() {
  before_accept
  twin_program=${LOADERLAB%/*/*}/libexec/loaderlab/reproducers/$1/broken
  [[ -x $twin_program ]] || mistake "there is no twin at $twin_program"
}

# Reads OUTCOME... [--says REGEX]... into `outcomes` and `patterns`.
read_expectation() {
  outcomes=() patterns=()
  while (($# > 0)); do
    if [[ $1 == --says ]]; then
      patterns+=("--expect-output=${2:?--says needs a pattern}")
      shift
    else
      check_outcomes "$1"
      outcomes+=("$1")
    fi
    shift
  done
}

# promise FEATURE [OUTCOME...] [--says REGEX]...: what a subject with that feature is held to.
promise() {
  local outcomes patterns
  before_accept
  check_features "$1"
  read_expectation "${@:2}"
  has "$1" || return 0
  expected_output+=("${patterns[@]}")
  ((${#outcomes[@]} == 0)) || promised=("${outcomes[@]}")
}

# Sets LOAD_DATA, which is what a loader opens.
provide_data() {
  LOAD_DATA=$data_directory
  [[ -z ${SUBJECT_DATA:-} && -n $LOAD_FORMAT ]] || return 0
  make_dataset "$LOAD_FORMAT" "$data_directory"
  if [[ $LOAD_FORMAT == recordio ]]; then LOAD_DATA=$data_directory/data.rec; fi
}

# Damage then goes to what is served. A user's command has the suite's own --serve.
serve_data() {
  is_known_for unedited || trial --serve "$data_directory"
  if is_known_for proxied && [[ " ${scenario_options[*]}" == *" --damage"* ]]; then
    skip "the files behind --serve URL cannot be damaged: give --serve DIR, with a copy of some"
  fi
  data_directory=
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

# A user's script may have a way round any built-in fault, and its samples are checked all the same.
# A scenario of the user's own accepts only what it says.
may_get_round() {
  is_known_for unedited && ((${#promised[@]} == 0)) && [[ $BATS_TEST_DIRNAME -ef ${LOADERLAB_SCENARIO_LIB%/*}/.. ]]
}

# accept OUTCOME... [--says REGEX]...: asks for the trial, and leaves its record in $RECORD.
accept() {
  local outcomes patterns options status twin_data IFS=$' \t\n'
  before_accept
  read_expectation "$@"
  ((${#promised[@]} == 0)) || outcomes=("${promised[@]}")
  needs_sound_subject
  if may_get_round && among error "${outcomes[@]}" && ! among ok "${outcomes[@]}"; then outcomes+=(ok); fi
  if is_known_for fails-by-itself && [[ ${checks[0]} == --check ]]; then checks=(); fi
  provide_data
  adapter_command
  if wants fetches; then serve_data; fi
  accepted=1

  printf -v options %s, "${outcomes[@]}"
  options=(--expect "${options%,}" "${expected_output[@]}" "${patterns[@]}" "${checks[@]}")
  if has ledger; then options+=(--expect-ledger); else options+=(--ledger-optional); fi
  # The twins of /dev/shm read a folder of images, which the subject's own data need not be.
  [[ -z ${SUBJECT_DATA:-} || $LOAD_FORMAT != folder ]] || twin_data=$LOADERLAB_SUITE_DATASETS/folder
  [[ -z ${twin_program:-} ]] || options+=(--twin "$twin_program" --twin "${twin_data:-$LOAD_DATA}")
  options+=("${scenario_options[@]}")
  send "scenario=$BATS_TEST_DESCRIPTION" "data=$data_directory" "timed=$is_timed" "races=$is_race" \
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
