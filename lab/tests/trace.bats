# run --trace-cuda, over NVIDIA's own runtime.

load ../../base/tests/common.bash
load ../../faults/cuda/tests/toolkit.bash

SCRIPT=$BATS_TEST_DIRNAME/cuda_order.py

# place FILE COMMENT
place() {
  echo "$1:$(grep -n "[#*] $2" "$1" | cut -d : -f 1)"
}

# trace STATUS [OPTION...] -- COMMAND...
trace() {
  RECORD=$BATS_TEST_TMPDIR/record.json
  run "-$1" loaderlab run --trace-cuda --json "$RECORD" "${@:2}"
}

@test "it names the Python lines that initialise CUDA and then fork" {
  for major in 12 13; do
    needs_toolkit "$major"
    trace 1 -- /usr/bin/python3 "$SCRIPT" "$TOOLKIT/lib/libcudart.so.$major" cuda exec fork
    assert_output --partial "CUDA was initialised at $(place "$SCRIPT" initialises) in count_gpus"
    assert_output --partial "2 processes were forked without exec at $(place "$SCRIPT" forks) in"
    assert_json "$RECORD" '[.outcome, .verdict, (.cuda_trace.forks | length)]' '["ok","fail",1]'
  done
}

@test "forking first, spawning and running other programs all pass" {
  needs_toolkit 13
  trace 0 -- /usr/bin/python3 "$SCRIPT" "$TOOLKIT/lib/libcudart.so.13" fork cuda exec spawn
  refute_output --regexp 'forked|initialised'
  assert_json "$RECORD" '.cuda_trace | [([.initialisations[].count] | add), .forks]' '[5,[]]'
}

@test "a program that never forks is still told where it initialises CUDA" {
  trace 0 --cuda stand-in -- /usr/bin/python3 "$SCRIPT" libcudart.so.13 exec cuda
  assert_output --partial "CUDA was initialised at $(place "$SCRIPT" initialises)"
}

@test "it names the C lines, with the runtime linked statically or not" {
  needs_toolkit 13
  local source=$BATS_TEST_DIRNAME/cuda_order.c program=$BATS_TEST_TMPDIR/program
  for linking in "-pie libcudart_static.a" "-no-pie libcudart.so.13"; do
    cc -g "$source" "${linking% *}" "$TOOLKIT/lib/${linking#* }" "-Wl,-rpath,$TOOLKIT/lib" -o "$program"
    trace 1 -- "$program"
    assert_json "$RECORD" '.cuda_trace.forks[0].after' "$(place "$source" initialises) in main"
    assert_json "$RECORD" '.cuda_trace.forks[0].where' "$(place "$source" forks) in main"
  done
}

@test "with the stand-in, the program goes on as if it had a GPU" {
  trace 1 --cuda stand-in -- /usr/bin/python3 "$SCRIPT" libcudart.so.13 cuda fork
  assert_line "status 0"
  assert_line "status 3"
  assert_json "$RECORD" '.cuda_trace | [.driver, .forks[0].after]' \
    "[\"stand-in\",\"$(place "$SCRIPT" initialises) in count_gpus\"]"
}

@test "an initialisation that went unseen is still noticed at the fork" {
  local driver=$BATS_TEST_TMPDIR/libcuda.so.1
  cc -shared -fPIC -x c - -Wl,-soname,libcuda.so.1 -o "$driver" <<<'int cuDeviceGetCount(int *n) { return *n = 0; }'
  trace 1 -- /usr/bin/python3 "$SCRIPT" "$driver" fork
  assert_output --partial "CUDA was initialised at an unknown place"
}

@test "other preloaded libraries still find the functions after their own" {
  trace 3 --shm 1m -- loaderlab rescue -- /usr/bin/python3 -c \
    'from multiprocessing import shared_memory as s; s.SharedMemory(create=True, size=1).unlink()'
  assert_json "$RECORD" '[.outcome, (.doubt | test("never initialised CUDA"))]' '["ok",true]'
}

@test "a program that cannot be traced does not pass" {
  trace 3 -- "$BUILD/first-aid/bin/loaderlab" --version
  assert_output --partial "--trace-cuda saw nothing"
}

@test "nor is its failure hidden" {
  trace 1 -- "$BUILD/first-aid/bin/loaderlab" no-such-command
}
