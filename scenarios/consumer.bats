# The training loop is slow, greedy, or leaves before the epoch ends.

load "$LOADERLAB_SCENARIO_LIB"

# bats test_tags=one-size
@test "it is slower than the loader" {
  workload step-time=0.02
  accept ok
}

@test "it keeps many batches" {
  workload hold=24
  promise bounded ok
  accept ok error
}

@test "it leaves early" {
  workload max-batches=3
  accept ok
}

@test "it gets SIGTERM, as from a scheduler" {
  requires ledger
  trial --fault batch:signal=TERM:who=main:when=3
  accept killed error ok
}

@test "every process gets SIGINT, as from Ctrl-C" {
  requires ledger
  is_known_for unedited || prefers named-shm
  trial --fault batch:signal=INT:who=all:when=3
  accept killed error ok
}
