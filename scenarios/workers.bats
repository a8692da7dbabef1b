# A worker dies, stops or gets stuck.

load "$LOADERLAB_SCENARIO_LIB"

read_by_workers() {
  excludes main-reads "its workers read no file"
}

@test "one is killed in mid-epoch" {
  requires ledger worker-processes
  prefers random-crops
  trial --fault batch:signal=KILL:who=worker:when=3
  promise replaces-workers ok
  accept ok error
}

@test "one crashes while it holds a sample" {
  requires local-data read-calls worker-processes
  read_by_workers
  trial --fault "read:signal=SEGV:who=worker:path=$FILES:$MIDWAY"
  promise replaces-workers ok
  accept ok error
}

@test "one is asked to terminate" {
  requires ledger worker-processes
  trial --fault batch:signal=TERM:who=worker:when=3
  promise replaces-workers ok
  accept ok error
}

@test "a persistent one is killed" {
  requires ledger persistent-workers
  trial --fault batch:signal=KILL:who=worker:when=3
  accept ok error
}

@test "a spawned one is killed" {
  requires ledger spawn-workers
  trial --fault batch:signal=KILL:who=worker:when=3
  promise replaces-workers ok
  accept ok error
}

@test "one is killed every few batches" {
  requires ledger worker-processes
  trial --fault batch:signal=KILL:who=worker:when=2+5
  promise replaces-workers ok
  accept ok error
}

@test "every replacement crashes too" {
  requires local-data read-calls worker-processes
  read_by_workers
  trial --fault "read:signal=SEGV:who=worker:path=$FILES:$MIDWAY+"
  promise explains-errors --says 'SEGV|Segmentation|signal 11'
  accept error
}

@test "one is killed, and no other can be forked" {
  requires ledger worker-processes
  trial --fault batch:signal=KILL:who=worker:when=3 --fault fork:error=EAGAIN:after=batch2
  promise degrades ok
  accept ok error
}

# bats test_tags=one-size
@test "one is stopped" {
  requires ledger worker-processes
  trial --fault batch:signal=STOP:who=worker:when=3
  promise replaces-workers ok
  accept ok error
}

# bats test_tags=one-size
@test "one is stuck in a read, and there is a timeout" {
  requires local-data read-calls worker-processes worker-timeout
  read_by_workers
  trial --fault "read:stall:who=worker:path=$FILES:$MIDWAY"
  promise replaces-workers ok
  accept ok error
}

# bats test_tags=one-size
@test "a thread is stuck in a read, and there is a timeout" {
  requires local-data read-calls worker-threads worker-timeout
  trial --fault "read:stall:path=$FILES:$MIDWAY"
  promise explains-errors --says "\\Q${FILES##*\*}"
  accept ok error
}
