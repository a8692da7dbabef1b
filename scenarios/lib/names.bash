# Refuses mistyped names. One that nothing else uses would leave a scenario out, a setting off or a
# promise unchecked, and the suite would pass.

# shellcheck source=scenarios/lib/features.bash
source "${BASH_SOURCE[0]%/*}/features.bash"

OUTCOMES=(unsupported inconclusive corrupt hang crash leak killed error not-fired skipped ok)
known_features="${!WITHOUT[*]} ${OTHER_FEATURES[*]} ${FOUND_FEATURES[*]} ${DATA_FEATURES[*]}"

# among WORD LIST...
among() {
  [[ " ${*:2} " == *" $1 "* ]]
}

# refusal WORD WHAT NAME...: prints that WORD is not WHAT, and which name may have been meant.
refusal() {
  "$LOADERLAB" --refuse-name "$@"
}

# It exits, since a failure within an `if` would only read as "no".
refuse() {
  echo "$*" >&2
  exit 2
}

# own_features NAME...: these are no mistakes, although loaderlab does not know them.
own_features() {
  known_features+=" $*"
}

# Sets `names` to the known features, and those that any subject of this suite provides.
list_features() {
  local provided=
  [[ ! -f ${LOADERLAB_SUITE_PROVIDED:-} ]] || provided=$(<"$LOADERLAB_SUITE_PROVIDED")
  IFS=' ' read -ra names <<<"$known_features ${SUBJECT_FEATURES:-} ${provided//$'\n'/ }"
}

refuse_feature() {
  refuse "$(refusal "$1" "a feature" "${@:2}") (if it is your own, say: own_features $1)"
}

# check_features NAME...: each must be known, or provided by a subject.
check_features() {
  local feature names
  for feature in "$@"; do
    [[ " $known_features " != *" $feature "* ]] || continue
    list_features
    among "$feature" "${names[@]}" || refuse_feature "$feature" "${names[@]}"
  done
}

# check_spelling NAME: an adapter may ask about a feature that it provides only on other machines. So
# only a name that is nearly another is refused.
check_spelling() {
  local names
  [[ " $known_features ${SUBJECT_FEATURES:-} " != *" $1 "* ]] || return 0
  list_features
  if ! among "$1" "${names[@]}" && "$LOADERLAB" --is-slip "$1" "${names[@]}"; then
    refuse_feature "$1" "${names[@]}"
  fi
}

# check_new_features NAME...: an adapter's own names need no declaring, unless they are nearly ours.
check_new_features() {
  local feature given names
  IFS=' ' read -ra given <<<"$*"
  IFS=' ' read -ra names <<<"${!WITHOUT[*]} ${OTHER_FEATURES[*]}"
  for feature in "${given[@]}"; do
    if ! among "$feature" "$known_features" && "$LOADERLAB" --is-slip "$feature" "${names[@]}"; then
      refuse_feature "$feature" "${names[@]}"
    fi
  done
}

# check_outcomes WORD: it may list several, with commas.
check_outcomes() {
  local outcome listed
  IFS=, read -ra listed <<<"$1"
  for outcome in "${listed[@]}"; do
    among "$outcome" "${OUTCOMES[@]}" || refuse "$(refusal "$outcome" "an outcome" "${OUTCOMES[@]}")"
  done
}
