# Descriptors, processes, threads, memory or CPUs run short.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

@test "descriptors are few, and batches are kept" {
  workload batch=2 hold=100
  trial --nofile 64
  promise bounded ok
  accept ok error
}

@test "descriptors are too few for the workers" {
  requires worker-processes pacing
  workload workers=12
  trial --nofile 16
  accept ok error
}

@test "descriptors run out in mid-epoch" {
  requires local-data folder
  prefers skips-bad
  trial --fault "open:error=EMFILE:path=$FILES:$MIDWAY+"
  promise explains-errors error --says 'Too many open files'
  accept skipped error
}

@test "the second worker cannot be forked" {
  requires worker-processes
  trial --fault "fork:error=EAGAIN:when=2$ONCE_BEGUN"
  promise degrades ok
  accept ok error
}

@test "no process can be forked" {
  requires worker-processes
  trial --fault "fork:error=EAGAIN$ONCE_BEGUN"
  promise degrades ok
  accept ok error
}

@test "the second thread cannot start" {
  requires worker-threads
  trial --fault thread:error=EAGAIN:when=2
  accept ok error
}

@test "a worker's own thread cannot start" {
  requires worker-processes threads-in-workers
  trial --fault "thread:error=EAGAIN:who=worker$ONCE_BEGUN"
  accept ok error
}

@test "a spawned worker cannot be executed" {
  requires spawn-workers
  trial --fault "exec:error=ENOMEM:who=worker$ONCE_BEGUN"
  accept ok error
}

@test "the container allows too few processes" {
  requires worker-processes pacing
  workload workers=16
  trial --pids 12
  promise degrades ok
  accept ok error
}

@test "the container's memory runs out" {
  workload batch=64 size=448 hold=4
  # A job that keeps its own sizes gets a tenth less than it took.
  local most=$((${SUBJECT_MEMORY:-0} * 9 / 10 >> 20))
  trial --memory "$((most > 32 ? most : 320))m"
  races
  accept killed error ok
}

@test "there are more workers than CPUs" {
  requires pacing
  workload workers=12
  accept ok
}

@test "the container has half a CPU" {
  workload workers=4
  trial --cpus 0.5
  accept ok
}
