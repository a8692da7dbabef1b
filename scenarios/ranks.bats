# No fault: ranks share out an epoch wrongly, which a control would do too.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

@test "they do not overlap" {
  requires ranks
  look_for_repeats
  accept ok skipped
}

@test "together they have every sample" {
  requires ranks
  inspect_coverage
  accept ok skipped
}

@test "they have equally many batches, or join" {
  baseline
  requires ranks
  inspect ranks
  accept ok skipped
}
