# Stands in for an adapter where the suite only asks which columns a scenario needs. It has every
# feature, so that the scenario gets as far as `accept`, and data of its own, so that none is made.
# shellcheck disable=SC2034 # the variables are read by scenario.bash

SUBJECT_DATA=$TMPDIR SUBJECT_DATA_SUFFIX=jpg

has() {
  return 0
}

# `suite --list` has asked no adapter for its features.
check_features() {
  return 0
}

check_spelling() {
  return 0
}

adapter_command() {
  return 0
}
