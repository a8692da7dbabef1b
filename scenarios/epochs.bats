# No fault: mistakes in an epoch's samples, which a control would share.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

@test "each has another order" {
  inspect shuffle
  shorten_epochs
  accept ok skipped
}

@test "workers and epochs have random draws of their own" {
  inspect draws
  shorten_epochs
  accept ok skipped
}

@test "a whole one has every sample" {
  excludes ranks "the family ranks counts its samples"
  inspect_coverage
  accept ok skipped
}

@test "one that is resumed repeats nothing" {
  requires resumes
  inspect resume
  accept ok skipped
}

@test "no sample comes twice" {
  excludes ranks "the family ranks looks for repeats"
  requires training-job single-epochs
  look_for_repeats
  accept ok skipped
}
