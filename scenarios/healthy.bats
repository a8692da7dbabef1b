# No fault: what the other families are measured against.

load "$LOADERLAB_SCENARIO_LIB"

setup() {
  timed
}

@test "nothing goes wrong" {
  baseline
  workload epochs=2
  accept ok
}

@test "workers are spawned" {
  requires spawn-workers
  accept ok
}

@test "workers persist" {
  requires persistent-workers
  accept ok
}

@test "workers are threads" {
  requires worker-threads
  accept ok
}

@test "there are no workers" {
  requires no-workers
  accept ok
}
