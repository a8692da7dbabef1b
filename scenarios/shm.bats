# Shared memory is too small, fills up, or is not there.

load "$LOADERLAB_SCENARIO_LIB"

@test "full-size batches meet the limit" {
  workload batch=64 size=224
  promise needs-no-shm ok
  races
  accept ok error
}

@test "full-size batches are kept in named objects" {
  requires named-shm
  workload batch=64 size=224
  accept ok error
}

@test "full-size batches come from a custom collate function" {
  requires custom-collate
  workload batch=64 size=224
  accept ok error
}

@test "not even one batch fits" {
  requires named-shm
  workload batch=64 size=224
  # For a job that keeps its own sizes, whole pages that hold less than its batch.
  local pages=$(((${SUBJECT_BATCH_BYTES:-1048577} - 1) / 4096))
  trial --shm "$((pages > 1 ? pages * 4 : 4))k"
  promise explains-errors error --says /dev/shm --says shm-size
  accept ok error
}

@test "another program fills it in mid-run" {
  requires ledger
  trial --fault batch:fill-shm:when=3
  promise needs-no-shm ok
  races
  accept ok error
}

@test "it fills up under named objects" {
  requires ledger named-shm
  trial --fault batch:fill-shm:when=1
  promise reserves-shm ok
  races
  accept ok error
}

@test "it is read-only" {
  trial --shm ro
  promise needs-no-shm ok
  accept ok error
}

@test "it is absent" {
  trial --shm none
  promise needs-no-shm ok
  accept ok error
}

@test "it is absent, and named objects are asked for" {
  requires named-shm
  trial --shm none
  promise explains-errors error --says /dev/shm
  accept ok error
}

# bats test_tags=one-size
@test "reserving it is interrupted by a signal" {
  requires named-shm reserves-shm
  trial --fault fallocate:error=EINTR:when=1
  accept ok
}

# bats test_tags=one-size
@test "it runs out just as it is reserved" {
  requires named-shm reserves-shm
  trial --fault fallocate:error=ENOSPC
  promise explains-errors error --says /dev/shm
  accept ok error
}

# bats test_tags=one-size
@test "the file system cannot reserve it" {
  requires named-shm reserves-shm
  trial --fault fallocate:error=EOPNOTSUPP
  promise degrades ok
  accept ok error
}

# bats test_tags=one-size
@test "the kernel has no memfd" {
  requires memfd
  trial --fault memfd:error=ENOSYS
  promise degrades ok
  accept ok error
}
