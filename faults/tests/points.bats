#!/usr/bin/env bats
# Each point, action and filter, as a plain program sees it.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir data
  printf 0123456789 >data/f.bin
}

# sees TEXT FAULT OPERATION [PATH]: the probe prints TEXT under that fault, which is on record.
sees() {
  trial --data data --fault "$2" -- "${PROBE:-probe}" "$3" "${4:-data/f.bin}"
  assert_line "$1"
  assert_json "$RECORD" '.faults[0].fired' true
}

every_point_fails() {
  sees "saw ESTALE" 'open:error=ESTALE:path=*.bin' open
  sees "saw EIO" 'read:error=EIO:path=*.bin' read
  sees "saw EIO" 'read:error=EIO:path=*.bin' pread
  sees "saw EINTR" 'read:error=EINTR:path=*.bin' readv
  sees "saw EIO" 'read:error=5:path=*.bin' stdio
  sees "saw EACCES" 'open:error=EACCES:path=data/f.bin' stdio
  sees "saw ESPIPE" 'seek:error=ESPIPE:path=*.bin' seek
  sees "saw EIO" 'stat:error=EIO:path=*.bin' stat
  sees "saw ENODEV" 'mmap:error=ENODEV:path=*.bin' mmap
  sees "saw ENOSYS" memfd:error=ENOSYS memfd ring
  sees "saw EFBIG" 'ftruncate:error=EFBIG:path=*ring*' ftruncate ring
  sees "saw ENOSPC" fallocate:error=ENOSPC fallocate /ring
  sees "saw EACCES" shm_open:error=EACCES:path=/ring shm_open /ring
  sees "saw EAGAIN" fork:error=EAGAIN fork
  sees "saw EAGAIN" thread:error=EAGAIN thread
  sees "saw ENOMEM" exec:error=ENOMEM exec
  sees "saw EMFILE" pipe:error=EMFILE pipe
  sees "saw ENOBUFS" sendmsg:error=ENOBUFS sendmsg
  assert_json "$RECORD" .fidelity injected
}

@test "every point fails in a dynamic program, through stdio too" {
  every_point_fails
}

@test "every point fails in a static program" {
  PROBE=probe_static every_point_fails
}

@test "a fault at one point leaves its neighbours alone" {
  local pair
  for pair in fork:thread thread:fork shm_open:open exec:open sendmsg:pipe; do
    trial --fault "${pair%:*}:error=EAGAIN" -- probe "${pair#*:}" data/f.bin
    assert_line "saw 0"
    assert_outcome not-fired
  done
}

@test "retval forges a success" {
  sees "saw 0" fallocate:retval=0 fallocate /ring
  sees "[] saw 0" 'read:retval=0:path=*.bin' read
}

@test "short gives real bytes, fewer of them, and loses none" {
  sees "[01234] saw 5" 'read:short:path=*.bin' read
  sees "[234] saw 3" 'read:short=3:path=*.bin' pread
  sees "[01234] saw 5" 'read:short:path=*.bin' readv
  sees "[0123456789] saw 10" 'read:short=1:path=*.bin' stdio
  assert_json "$RECORD" '.faults[0].count' 9
}

@test "flip changes one bit of what was read, by the seed, and not the file" {
  flipped() {
    loaderlab run --seed "$1" --fault 'read:flip:path=*.bin' -- sh -c 'dd if=data/f.bin status=none | base64' 2>&1 |
      sed -n 1p | base64 -d >"$2"
  }
  flipped 1 a && flipped 1 b && flipped 2 c
  cmp a b
  run ! cmp a c
  local was now
  run cmp -l data/f.bin a
  assert_equal "${#lines[@]}" 1
  read -r _ was now <<<"$output"
  assert_equal $(((8#$was ^ 8#$now) & ((8#$was ^ 8#$now) - 1))) 0
  assert_equal "$(cat data/f.bin)" 0123456789
}

@test "a delay is served in full, and is no stall" {
  trial --stall 200ms --fault 'open:delay=700ms:path=*.bin' -- probe open data/f.bin
  assert_outcome ok
  assert_json "$RECORD" '.seconds >= 0.7' true
}

@test "a stall is a hang, and the record says where" {
  trial --stall 300ms --fault 'read:stall:path=*.bin' -- probe read data/f.bin
  assert_outcome hang
  assert_json "$RECORD" '.threads[0].waits_in | test("^read of .*/data/f.bin")' true
  assert_json "$RECORD" '.faults[0].hit_main' true
}

@test "a signal strikes the caller" {
  trial --fault 'open:signal=SEGV:path=*.bin' -- probe open data/f.bin
  assert_outcome killed
  assert_json "$RECORD" '[.exit.signal, .fidelity]' '[11,"real"]'
}

@test "unlink and truncate strike the trial's copy of the data, and never the original" {
  sees "saw ENOENT" 'open:unlink:path=*.bin' open
  sees "[01234] saw 5" 'read:truncate:path=*.bin' read
  sees "saw 2" 'stat:truncate=2:path=*.bin' stat
  sees "saw ENOENT" shm_open:unlink shm_open /ring
  assert_equal "$(cat data/f.bin)" 0123456789
}

@test "a file that shrinks as it is mapped gives a real SIGBUS" {
  head -c 65536 /dev/zero >data/big.bin
  trial --data data --fault 'mmap:truncate:path=*.bin' -- probe mmap data/big.bin
  assert_outcome crash
  assert_json "$RECORD" .exit.signal 7
}

@test "unlink and truncate leave all other files alone, even behind a link" {
  mkdir keep && echo mine >keep/k.bin && ln -s ../keep/k.bin data/link.bin
  trial --fault 'open:unlink:path=*.bin' -- probe open keep/k.bin
  assert_outcome not-fired
  trial --data data --fault 'open:truncate:path=*.bin' -- probe open data/link.bin
  assert_equal "$(cat keep/k.bin)" mine
}

@test "interleave lets another reader move a shared offset, and cannot fire on pread" {
  sees "[678] saw 3" 'read:interleave:path=*.bin' shared-offset
  trial --fault 'read:interleave:path=*.bin' -- probe pread data/f.bin
  assert_outcome not-fired
}

@test "fill-shm takes all the room that is left, and is not counted as the subject's" {
  trial --shm 1m --fault shm_open:fill-shm -- probe fallocate /ring
  assert_line "saw ENOSPC"
  assert_json "$RECORD" '[.outcome, .fidelity, .shm_peak_bytes]' '["ok","real",0]'
}

@test "when counts matching calls" {
  sees "[01.3456789] saw 10" 'read:error=EIO:path=*.bin:when=3' bytes
  sees "[0123456...] saw 10" 'read:error=EIO:path=*.bin:when=8+' bytes
  sees "[0...456789] saw 10" 'read:error=EIO:path=*.bin:when=2..4' bytes
  sees "[0.234.678.] saw 10" 'read:error=EIO:path=*.bin:when=2+4' bytes
  assert_json "$RECORD" '.faults[0] | [.count, .calls]' '[3,10]'
}

@test "when takes a share of the calls that a sound run makes" {
  sees "[0123.56789] saw 10" 'read:error=EIO:when=50%:path=*.bin' bytes
  assert_json "$RECORD" '.faults[0].spec' 'read:error=EIO:when=50%:path=*.bin'
  assert_output --regexp 'was aimed at call 5 of the 10 in a run with no fault([^,]|$)'
  sees "[.123456789] saw 10" 'read:error=EIO:path=*.bin:when=1%' bytes
  sees "[012345678.] saw 10" 'read:error=EIO:path=*.bin:when=100%' bytes
  sees "[0123456...] saw 10" 'read:error=EIO:path=*.bin:when=71%+' bytes
  sees "[0.234.678.] saw 10" 'read:error=EIO:path=*.bin:when=20%+4' bytes
  mv data/f.bin 'data/a:when=1'
  sees "[0123.56789] saw 10" 'read:error=EIO:path=a\:when=1:when=50%' bytes 'data/a:when=1'
}

@test "a share is counted without the other faults, and of no calls it never fires" {
  trial --fault 'open:error=EIO:path=*.bin:when=4' --fault 'open:error=EACCES:path=*.bin:when=50%' -- \
    sh -c 'for i in 1 2 3 4 5 6; do probe open data/f.bin | grep -v EIO || exit 0; done'
  assert_output --partial $'saw 0\nsaw 0\nsaw EACCES'
  trial --fault 'open:error=EIO:path=*.none:when=50%' -- probe open data/f.bin
  assert_outcome not-fired
  trial --fault 'open:error=EIO:path=*.bin:when=50%' -- sh -c 'probe open data/f.bin; exit 3'
  assert_output --partial "call 1 of the 1 in a run with no fault, which itself failed"
}

@test "when counts across the process tree" {
  trial --fault 'open:error=EIO:path=*.bin:when=2' -- \
    sh -c 'for i in 1 2 3; do probe open data/f.bin; done'
  assert_output --partial $'saw 0\nsaw EIO\nsaw 0'
}

@test "a glob may begin with ./, and a read of the ledger is spared" {
  trial --fault 'read:error=EIO:path=./data/*.bin' -- probe read data/f.bin
  assert_line "saw EIO"
  trial --fault 'read:error=EIO:path=ledger' -- sh -c 'echo >>"$LOADERLAB_LEDGER"; probe read "$LOADERLAB_LEDGER"'
  assert_outcome not-fired
}

@test "prob draws the same for a pipe in every run" {
  failures() {
    loaderlab run --fault 'read:error=EIO:path=pipe*:prob=0.5' -- bash -c '
      yes | for _ in {1..40}; do read -rn1 2>/dev/null && printf o || printf x; done; echo' 2>&1 |
      grep -E '^[ox]{40}$'
  }
  local first
  first=$(failures)
  [[ $first == *o* && $first == *x* ]]
  assert_equal "$(failures)" "$first"
}

@test "prob depends on the seed and the path, not on the order of calls" {
  cp data/f.bin data/g.bin
  pattern_of_f() {
    loaderlab run --seed "$1" --fault 'read:error=EIO:path=*.bin:prob=0.5' -- sh -c "$2" 2>&1 |
      grep '^\['
  }
  local alone
  alone=$(pattern_of_f 1 'probe bytes data/f.bin')
  [[ $alone == *.* && $alone == \[*[0-9]*\]* ]]
  assert_equal "$(pattern_of_f 1 'probe bytes data/g.bin >/dev/null; probe bytes data/f.bin')" "$alone"
  [[ $(pattern_of_f 2 'probe bytes data/f.bin') != "$alone" ]]
}

@test "prob chooses the same calls after the project, its data or the home has moved" {
  # chosen FOLDER FILE [OPTION...]: which reads of that file fail, in a project below that folder.
  chosen() (
    mkdir -p "$1"/{project/inner,data,home} && ln -sfn data "$1/link"
    printf '%040d' 0 | tee "$1"/{project,project/inner,data,home}/f.bin >/dev/null
    cd "$1/project" || exit
    HOME=$(realpath ../home) loaderlab run --fault "$POINT:error=EIO:path=*.bin:prob=0.5" "${@:3}" -- \
      bash -c 'for _ in {1..40}; do read -rn1 <"$0" && printf o || printf x; done 2>&-; echo' "$2" 2>&1 |
      grep -E '^[ox]{40}$' | grep o | grep x
  )
  local POINT first one=$PWD/one two=$PWD/another/place
  for POINT in open read; do
    first=$(chosen "$one" f.bin)
    assert_equal "$(chosen "$two" f.bin)" "$first"
    assert_equal "$(chosen "$two" f.bin --backend none)" "$first"
    first=$(chosen "$one" "$one/link/f.bin" --data "$one/link")
    assert_equal "$(chosen "$two" "$two/link/f.bin" --data "$two/link")" "$first"
    assert_equal "$(chosen "$two" "$two/link/f.bin" --data "$two/link/")" "$first"
    ln -sfn "$two" linked
    first=$(chosen "$one" "$one/project/inner/f.bin" --data inner)
    assert_equal "$(chosen "$PWD/linked" "$PWD/linked/project/inner/f.bin" --data inner)" "$first"
    first=$(chosen "$one" "$one/home/f.bin")
    assert_equal "$(chosen "$two" "$two/home/f.bin")" "$first"
  done
}

@test "prob chooses the same calls on shared memory, whose names are new in every run" {
  failures() {
    loaderlab run --fault shm_open:error=ENOSPC:prob=0.5 -- bash -c '
      for _ in {1..40}; do true >"/dev/shm/$SRANDOM" && printf o || printf x; done 2>&-; echo' 2>&1 |
      grep -E '^[ox]{40}$' | grep o | grep x
  }
  local first
  first=$(failures)
  assert_equal "$(failures)" "$first"
}

@test "who tells the main process from its workers" {
  # shellcheck disable=SC2016 # for the subject's shell
  local script='cat data/f.bin; echo; read -r line <data/f.bin; echo "main $line"'
  trial --fault 'open:error=EIO:path=*.bin:who=worker' -- bash -c "$script"
  assert_line --partial "cat: data/f.bin: Input/output error"
  assert_line "main 0123456789"
  trial --fault 'open:error=EIO:path=*.bin:who=main' -- bash -c "$script"
  assert_line 0123456789
  assert_line "main "
}

@test "after waits for a batch, and the ledger is never a target" {
  # shellcheck disable=SC2016 # for the subject's shell
  trial --fault 'open:error=EIO:after=batch2' -- bash -c '
    for i in 1 2 3; do : <data/f.bin && echo "read $i"; printf "batch\ts\n" >>"$LOADERLAB_LEDGER"; done'
  assert_line "read 2"
  refute_line "read 3"
  assert_json "$RECORD" .batches 3
}

@test "several faults combine" {
  trial --fault 'read:error=EIO:path=*.bin:when=1' --fault 'read:retval=0:path=*.bin:when=10' \
    --fault 'open:delay=1ms:path=*.bin' -- probe bytes data/f.bin
  assert_line "[.12345678.] saw 10"
  assert_json "$RECORD" '[.faults[].count]' '[1,1,1]'
}

@test "--list-faults names every point and action" {
  run -0 loaderlab run --list-faults --json list.json
  assert_output --partial "read, pread64"
  assert_json list.json '[.points[:17][].name] | join(" ")' \
    "open read seek stat mmap memfd ftruncate fallocate shm_open fork thread exec pipe sendmsg checkpoint batch http"
  assert_json list.json '[.actions[].name] | join(" ")' \
    "error retval delay stall short flip signal unlink truncate interleave fill-shm pause status reset cut slow replace"
}

@test "where a seccomp listener is taken, syscall faults are unsupported and the rest works" {
  trial --fault seek:delay=1ms:when=99 -- \
    loaderlab run --backend none --fault open:error=EIO -- true
  assert_line --partial "unsupported: faults in system calls need a seccomp listener"
  assert_json "$RECORD" .exit.status 77
}
