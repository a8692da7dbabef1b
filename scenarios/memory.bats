# No fault: the job holds more and more, and would run out in the end.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

@test "workers do not grow from batch to batch" {
  requires worker-processes
  inspect growth
  accept ok skipped
}

@test "nothing piles up from epoch to epoch" {
  inspect pile-up
  shorten_epochs
  accept ok skipped
}
