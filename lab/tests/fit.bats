# fit, on shell commands whose needs are known. bench/fit-torch does the same for PyTorch.

load ../../base/tests/common.bash

setup() {
  RESULT=$BATS_TEST_TMPDIR/fit.json
}

@test "it names the size that is needed, with the settings to paste" {
  run -0 loaderlab fit --repeat 2 --json "$RESULT" -- sh -c 'fallocate -l 10500k /dev/shm/x && rm /dev/shm/x'
  assert_line --regexp '^ +[0-9]+m  failed in run 1: the command exited with status 1$'
  assert_line "docker run --shm-size=11m ..."
  assert_line "      sizeLimit: 11Mi"
  assert_json "$RESULT" '[.shm_bytes, .fails_at_bytes > 0, .pause_s]' "[$((11 << 20)),true,0]"
}

@test "it pauses the consumer, so that a queue fills" {
  local script=$BATS_TEST_TMPDIR/loader.py
  # As a prefetching loader does, it takes more only when its consumer is slow.
  cat >"$script" <<'END'
import os, time
from loaderlab import watch
queue = os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR)
def batches():
    for number in range(4):
        before = time.monotonic()
        yield [number]
        os.posix_fallocate(queue, 0, (8 << 20) if time.monotonic() - before > 0.99 else 1)
list(watch(batches()))
END
  run -0 loaderlab fit --repeat 1 --env "PYTHONPATH=$BUILD/python" --json "$RESULT" -- /usr/bin/python3 "$script"
  assert_json "$RESULT" '[.shm_bytes >= 8388608, .pause_s >= 1]' "[true,true]"
}

@test "a subject that cannot be paused is fitted without the pause" {
  # shellcheck disable=SC2016 # the subject's shell expands it
  run -0 loaderlab fit --repeat 1 -- sh -c 'printf "batch\ts\n%.0s" 1 2 3 4 >>"$LOADERLAB_LEDGER"'
  assert_line --partial "The consumer was not paused"
}

@test "a command that needs none fits in the smallest" {
  run -0 loaderlab fit --repeat 1 -- true
  assert_output --partial "It fits in 1 MiB"
}

@test "a command that always fails gets no size" {
  run -3 loaderlab fit -- false
  assert_output --partial "does not pass even with ample /dev/shm: the command exited with status 1"
}

@test "it needs a command and a sandbox" {
  run loaderlab fit
  assert_usage_error "there is no command"
  run -77 loaderlab fit --backend none -- true
  assert_output --partial "loaderlab doctor"
}

@test "a size at which it skips or spoils samples does not fit" {
  # shellcheck disable=SC2016
  local job='head -c 3M /dev/zero >/dev/shm/x && line="sample\ts\ta\tright" || line=$0; rm /dev/shm/x
    printf "sample\ts\tb\tb\n$line\n" >>"$LOADERLAB_LEDGER"'
  for line in 'skip\ts\ta\tfull' 'sample\ts\ta\tzeros' ''; do
    run -0 loaderlab fit --repeat 1 --json "$BATS_TEST_TMPDIR/fit.json" -- sh -c "$job" "$line"
    assert_json "$BATS_TEST_TMPDIR/fit.json" '.shm_bytes >= 3 * 1048576' true
  done
}

@test "it pauses every rank" {
  cat >"$BATS_TEST_TMPDIR/rank.py" <<'END'
import os, time
from loaderlab import watch
def batches():
    for number in range(4):
        before = time.monotonic()
        yield [number]
        with open(f"/dev/shm/{os.environ['RANK']}", "ab") as queue:
            os.posix_fallocate(queue.fileno(), 0, (4 << 20) if time.monotonic() - before > 0.99 else 1)
list(watch(batches()))
END
  # shellcheck disable=SC2016 # the subject's shell expands it
  run -0 loaderlab fit --repeat 1 --env "PYTHONPATH=$BUILD/python" --json "$RESULT" -- sh -ec \
    'RANK=0 $0 "$1" & RANK=1 $0 "$1"; wait $!; rm /dev/shm/[01]' /usr/bin/python3 "$BATS_TEST_TMPDIR/rank.py"
  assert_json "$RESULT" '.shm_bytes >= 8388608' true
}
