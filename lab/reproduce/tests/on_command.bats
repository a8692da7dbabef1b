#!/usr/bin/env bats
# reproduce CAUSE -- COMMAND.
# shellcheck disable=SC2016 # the scripts expand their own variables

load ../../../base/tests/common
load torch

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  # reader MODE FILE...: a batch for each file. It knows a sound one by its last line.
  cat >reader <<'END'
#!/bin/bash
mode=$1
shift
note() { printf "$@" >>"$LOADERLAB_LEDGER"; }
note 'begin\ts\t%s\n' $$
declare -A staged
[ "$mode" != stages ] || for file; do staged[$file]=$(<"$file"); done
for file; do
  note 'wait\ts\n'
  [ "$mode" != substitutes ] || [ -e "$file" ] || { note 'sample\ts\t%s\t0\nbatch\ts\n' "$file" && continue; }
  text=${staged[$file]:-$(cat "$file")} || exit 1
  [ "$mode" = trusts ] || [[ $text == 1*end ]] || exit 1
  note 'sample\ts\t%s\t%s\nbatch\ts\n' "$file" "$(cksum <<<"$text")"
done
END
  chmod +x reader
  mkdir rows
  for name in a b c d e f; do { seq 200 && echo end; } >"rows/$name.csv"; done
}

# assert_answer 'VERDICT RESULT' CAUSE ARGUMENT...
assert_answer() {
  run loaderlab reproduce --json result.json "${@:2}"
  assert_equal "$(jq -r '.results[0] | "\(.verdict) \(.result)"' result.json)" "$1" || fail "$output"
}

# own_cause JQ: the cause "mine", so changed.
own_cause() {
  mkdir -p causes/mine
  jq -n '{schema: 1, summary: "mine", plan: ["--nofile=50", "--check"], with: {c: {
    broken: {outcomes: ["error"], output: ["lost the race"]}, fixed: {outcomes: ["ok"]}}}} |
    '"$1" >causes/mine/reproducer.json
}

# A ledger of ten batches, and then this.
job() {
  printf '%s\n' 'for i in 0 1 2 3 4 5 6 7 8 9; do printf "sample\ts\t$i\t$i\nbatch\ts\n"; done >>"$LOADERLAB_LEDGER"; '"${1:-}"
}

@test "surviving and an honest error pass, and silent damage fails" {
  local programs=$BUILD/libexec/loaderlab/reproducers
  loaderlab data make photos --count 8 --size 64
  run loaderlab reproduce shm-exhausted --shm 1m -- "$programs/shm-exhausted/fixed" photos
  assert_success
  assert_line --partial "withstood: under the plan it finished, and 8 samples match"
  run loaderlab reproduce shm-exhausted --shm 1m -- "$programs/shm-exhausted/broken" photos
  assert_success
  assert_line --partial "reproduced: the plan stops the command"
  assert_line --partial "Bus error"
  run loaderlab reproduce truncated-image --json result.json -- \
    "$programs/truncated-image/broken" photos
  assert_failure 1
  assert_json result.json '.results[0].command | [.outcome, .samples.wrong]' '["corrupt",2]'
}

@test "descriptors that leak fail, and a steady need above the limit is an honest error" {
  local job='import loaderlab, os, sys
kept = [open(os.devnull) for _ in range(int(sys.argv[1]))]
for _ in loaderlab.watch(range(40), batched=False):
    kept += [open(os.devnull) for _ in range(int(sys.argv[2]))]'
  export PYTHONPATH=$BUILD/python
  run -1 loaderlab reproduce fd-exhausted -- /usr/bin/python3 -c "$job" 0 2
  assert_output --partial "more descriptors from batch to batch"
  run -0 loaderlab reproduce fd-exhausted -- /usr/bin/python3 -c "$job" 80 0
  assert_output --partial "the plan stops the command"
}

@test "an error that the plan did not provoke is not a pass" {
  loaderlab data make photos --count 8 --size 64
  for cause in cuda-after-fork unsharded-iterable; do
    run loaderlab reproduce "$cause" -- cat mistyped.py
    assert_failure 3
    assert_line --partial "the command failed, but not of $cause"
  done
  run loaderlab reproduce cuda-after-fork -- "$BUILD/libexec/loaderlab/reproducers/cuda-after-fork/broken" photos
  assert_success
}

@test "with no ledger, no plan is withstood" {
  loaderlab data make photos --count 8 --size 64
  for cause in truncated-image unsharded-iterable; do
    run loaderlab reproduce "$cause" --data photos --out "$cause" -- sh -c 'cat photos/*/* >/dev/null'
    assert_failure 3
    assert_line --partial "it takes a ledger"
    run loaderlab report "$cause"
    assert_failure 3
  done
  run -3 loaderlab reproduce shm-exhausted -- true
}

@test "a command that never uses CUDA does not withstand cuda-after-fork, and one that does is checked" {
  loaderlab data make photos --count 8 --size 64
  run -3 loaderlab reproduce cuda-after-fork -- loaderlab load photos --size 8
  assert_line --partial "it never initialised CUDA"
  run -0 loaderlab reproduce cuda-after-fork --cuda stand-in --json result.json -- \
    loaderlab load photos --size 8 --device cuda
  assert_json result.json .results[0].command.checked digests
}

@test "where pixels differ from run to run, damage is not withstood" {
  loaderlab data make photos --count 8 --size 64
  run loaderlab reproduce truncated-image --data photos -- \
    sh -c 'cat photos/*/* >/dev/null; printf "sample\ttrain\ta\t%s\n" "$(date +%N)" >>"$LOADERLAB_LEDGER"'
  assert_failure 3
  assert_line --partial "it cannot repeat itself"
}

@test "a failure that needs no fault is reproduced, and fails" {
  local error='echo "RuntimeError: DataLoader worker (pid 7) is killed by signal: Segmentation fault."; exit 1'
  assert_answer "fail no-fault-needed" worker-crash -- sh -c "$error"
  assert_failure 1
  assert_line --index 0 --regexp '^Tested: sh -c '
  assert_line --index 1 "FAIL: 1 problem to fix"
  assert_output --regexp 'What to fix.*to fix: .*replay: +loaderlab run .*worker-crash with your command'
  assert_line "worker-crash with your command: fail: reproduced, with no fault needed"
  assert_json result.json '.results[0] | [.plan, .command.verdict, .command.faults]' '[[],"fail",[]]'
  for cause in fd-exhausted fork-deadlock storage-error; do
    assert_answer "inconclusive null" "$cause" -- sh -c "$error"
    assert_line --partial "the command failed, but not of $cause"
  done
}

@test "the user's own limit is no part of the run with no fault" {
  assert_answer "pass reproduced" fd-exhausted --nofile 40 -- sh -c \
    "$(job '[ "$(ulimit -n)" != 40 ] || { echo "DataLoader: Too many open files"; exit 1; }')"
}

@test "no cause ends in a usage error, or is withstood by a command that loads nothing" {
  loaderlab reproduce --list --json list.json >/dev/null
  for cause in $(jq -r '.causes | keys[]' list.json); do
    run loaderlab reproduce "$cause" -- true
    ((status == 3 || status == 77)) || fail "$cause, status $status: $output"
    assert_line --partial "$cause with your command: "
  done
}

@test "clean runs prove nothing of a race, and of the data only after a whole epoch" {
  local whole
  whole=$(job 'printf "epoch\ts\n" >>"$LOADERLAB_LEDGER"')
  for cause in fork-deadlock inherited-iterator map-count-exhausted; do
    assert_answer "inconclusive null" "$cause" -- sh -c "$whole"
    assert_line --partial "a run can have this cause and not show it"
  done
  assert_answer "pass withstood" bad-sample -- sh -c "$whole"
  assert_line --partial "other data and other random draws were not tried"
  assert_json result.json .results[0].command.checked digests
  assert_answer "inconclusive null" bad-sample --stop-after 5batches -- sh -c "$whole"
  own_cause 'del(.plan)'
  assert_answer "inconclusive null" mine --reproducers causes -- sh -c "$whole"
}

@test "no samples are known to be dropped, or kept, without their total" {
  local whole
  whole=$(job 'printf "epoch\ts\n" >>"$LOADERLAB_LEDGER"')
  assert_answer "inconclusive null" samples-dropped -- sh -c "$whole"
  assert_line --partial "give --samples"
  assert_answer "pass withstood" samples-dropped --samples 10 -- sh -c "$whole"
  assert_answer "fail no-fault-needed" samples-dropped --samples 12 -- sh -c "$whole"
  own_cause 'del(.plan) | .signs = [{fewer_than: ["--env=A=1"]}]'
  assert_answer "inconclusive null" mine --reproducers causes -- sh -c "$whole"
}

@test "a file is missing for a command that looks before it opens, too" {
  assert_answer "fail reproduced" missing-file -- ./reader substitutes rows/*
  assert_answer "fail reproduced" missing-file -- sh -c './reader substitutes rows/*'
  assert_answer "pass reproduced" missing-file -- sh -c './reader checks rows/*'
  assert_line --partial "the command stopped at the planted fault"
}

@test "a cut photo is no corrupt record" {
  loaderlab data make photos --count 8 --size 64
  assert_answer "inconclusive null" corrupt-record -- loaderlab load photos --size 8
  assert_line --partial "try truncated-image"
}

@test "readers that share an offset have that cause, whatever their error or their controls say" {
  cat >sharer.py <<'END'
import os, sys, time, zipfile
file = os.open("rows/a.csv", os.O_RDONLY)
ledger = open(os.environ["LOADERLAB_LEDGER"], "a", buffering=1)
ledger.write(f"begin\ts\t{os.getpid()}\n")
done, reading = os.pipe()
if os.fork() == 0:
    os.close(reading)
    os.set_blocking(done, False)
    while True:
        os.lseek(file, 0, os.SEEK_SET)
        os.read(file, 3)
        try:
            os._exit(len(os.read(done, 1)))
        except BlockingIOError:
            time.sleep(0.01)
for index in range(6):
    os.lseek(file, 50 * index, os.SEEK_SET)
    os.read(file, 50)
    ledger.write(f"sample\ts\t{index}\t{time.time_ns()}\nbatch\ts\n")
os.close(reading)
os.wait()
if "raises" in sys.argv:
    raise zipfile.BadZipFile("Bad magic number for file header in the DataLoader's dataset")
END
  assert_answer "fail reproduced" shared-file-offset -- /usr/bin/python3 sharer.py
  assert_answer "fail no-fault-needed" shared-file-offset -- /usr/bin/python3 sharer.py raises
  assert_line --partial "triage   its output alone suggests another cause: corrupt-record"
  assert_answer "inconclusive null" corrupt-record -- /usr/bin/python3 sharer.py raises
  assert_line --partial "it has shared-file-offset"
}

@test "workers pile up behind iterators that are kept unfinished" {
  needs_torch
  assert_answer "fail no-fault-needed" worker-leak -- "$PYTHON" -c '
from torch.utils.data import DataLoader
kept = []
for epoch in range(3):
    kept.append(iter(DataLoader(range(48), batch_size=4, num_workers=1)))
    for step in range(5): next(kept[-1])'
}

@test "a silent cause is found by its sign" {
  assert_answer "pass withstood" unsharded-iterable -- sh -c "$(job)"
  assert_answer "fail no-fault-needed" unsharded-iterable -- sh -c "$(job "$(job)")"
  assert_answer "pass withstood" unsharded-iterable --nofile 40 -- sh -c "$(job)"
  assert_json result.json .results[0].command.limits.nofile 40
}

@test "plans find the command's files, whatever their format" {
  for cause in truncated-image corrupt-image storage-error missing-file; do
    assert_answer "pass reproduced" "$cause" -- ./reader checks rows/*
    assert_json result.json '.results[0].plan[0]' "--data=$PWD/rows"
  done
  assert_answer "fail reproduced" truncated-image -- ./reader trusts rows/*
}

@test "plans reach what the command fetches" {
  cat >fetcher.py <<'END'
import os, urllib.request
with open(os.environ["LOADERLAB_LEDGER"], "a") as ledger:
    for name in "abcdef":
        text = urllib.request.urlopen(f"{os.environ['LOADERLAB_URL']}/{name}.csv").read()
        assert text.endswith(b"end\n")
        print(f"sample\ts\t{name}\t{len(text)}\nbatch\ts", file=ledger, flush=True)
END
  assert_answer "pass reproduced" truncated-image --serve rows -- /usr/bin/python3 fetcher.py
  assert_answer "pass reproduced" storage-error --serve rows -- /usr/bin/python3 fetcher.py
  assert_line --partial "HTTP Error 503"
}

@test "a plan that finds no data says so in its result" {
  assert_answer "inconclusive null" storage-error -- sh -c "$(job)"
  assert_line --partial "none of the files that it read looks like data: give --data"
  assert_answer "inconclusive null" truncated-image --data rows -- sh -c "$(job)"
  assert_line --partial "it read no file of --data"
}

@test "a slow read is reproduced only if a batch waits for it" {
  assert_answer "pass reproduced" slow-storage-stall -- ./reader checks rows/*
  assert_answer "pass withstood" slow-storage-stall -- ./reader stages rows/*
}

@test "a fault that never fires is withstood only where that proves something" {
  assert_answer "pass withstood" shm-unlinked -- sh -c "$(job)"
  assert_answer "pass withstood" worker-start-nomem -- sh -c "$(job)"
  assert_line --partial "it starts no process after its first batch, and its 10 samples match"
  assert_answer "inconclusive null" worker-start-nomem --stop-after 5batches -- sh -c "$(job)"
  assert_answer "inconclusive null" shm-unlinked -- ./reader checks rows/a.csv
  assert_answer "inconclusive null" shm-unlinked -- sh -c "$(job | sed 's/t$i.nb/t$(date +%N)\\nb/')"
  assert_answer "inconclusive null" pinned-memory-exhausted -- sh -c "$(job)"
}

@test "a cause says which outcomes show it, and whether a good run proves its absence" {
  local stops
  stops=$(job '[ "$(ulimit -n)" != 50 ]')
  own_cause '.shown_by = ["error"]'
  assert_answer "pass reproduced" mine --reproducers causes -- sh -c "$stops"
  own_cause '.shown_by = ["corrupt"]'
  assert_answer "pass withstood" mine --reproducers causes -- sh -c "$stops"
  own_cause '.ask = "time it"'
  assert_answer "inconclusive null" mine --reproducers causes -- sh -c "$(job)"
  assert_line --partial "time it"
}

@test "a race that spares the first run and strikes the control needs no fault either" {
  own_cause '.plan += ["--env=UNLUCKY=1"]'
  assert_answer "fail no-fault-needed" mine --reproducers causes -- \
    sh -c "$(job '[ -z "$UNLUCKY" ] || { echo lost the race; exit 1; }')"
}

@test "workers that share an archive are told from those that do not, and from a bad archive" {
  needs_torch
  cat >zipped.py <<'END'
import sys, zipfile
from torch.utils.data import DataLoader
shared = zipfile.ZipFile("a.zip")
def load(index):
    return list((zipfile.ZipFile("a.zip") if "fixed" in sys.argv else shared).read(str(index))[-8:])
list(DataLoader(range(64), batch_size=None, num_workers=2, collate_fn=load))
END
  "$PYTHON" -c 'import os, zipfile
with zipfile.ZipFile("a.zip", "w") as archive:
    for index in range(64): archive.writestr(str(index), os.urandom(50000))'
  # Whether it needs the fault is a matter of luck.
  run loaderlab reproduce shared-file-offset -- "$PYTHON" zipped.py
  assert_line --regexp '^shared-file-offset with your command: (pass|fail): reproduced'
  assert_answer "pass withstood" shared-file-offset -- "$PYTHON" zipped.py fixed
  dd if=/dev/zero of=a.zip bs=1k count=1 seek=500 conv=notrunc status=none
  assert_answer "inconclusive null" shared-file-offset -- "$PYTHON" zipped.py fixed
}

@test "silent causes are found in a PyTorch script, and not in its fix" {
  needs_torch
  for cause in samples-dropped epoch-not-reshuffled; do
    assert_answer "fail no-fault-needed" "$cause" -- "$PYTHON" "$ROOT/reproducers/$cause/with_torch.py"
    assert_answer "pass withstood" "$cause" -- "$PYTHON" "$ROOT/reproducers/$cause/with_torch.py" --fixed
  done
}
