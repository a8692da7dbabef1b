#!/usr/bin/env bats
# Each way to go wrong gets its outcome, and no healthy way gets blamed.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

SUBJECT=$BATS_TEST_DIRNAME/subject

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir data
  echo sound >data/state
}

# judged BEHAVIOUR EXPECTED [OPTION...]: EXPECTED is "outcome lost duplicated wrong skipped".
judged() {
  trial --check --data data --damage truncate=0 "${@:3}" -- "$SUBJECT" "$1"
  assert_json "$RECORD" '"\(.outcome) \(.samples | "\(.lost) \(.duplicated) \(.wrong) \(.skipped)")"' "$2"
}

@test "a healthy subject is ok" {
  judged healthy "ok 0 0 0 0"
  assert_success
  assert_json "$RECORD" '[.checked, .samples.delivered, .batches, .exit.status]' '["digests",9,3,0]'
}

@test "a deleted file is lost by a loader that asks for it, and puts no other to the test" {
  touch data/{1,2,3}.jpg
  # Delivers those of the given files, or else of the folder's, that exist.
  local delete=(--check --data data --damage 'delete:path=2.jpg' -- bash -c '
    for file in ${*:-data/*.jpg}; do
      [[ ! -e $file ]] || printf "sample\ts\t$((n++))\t$file$(<"$file")\n" >>"$LOADERLAB_LEDGER"
    done' bash)
  trial "${delete[@]}"
  assert_failure 3
  assert_line --regexp "^not-fired: it never asked for a deleted file"
  trial "${delete[@]}" data/{1,3,2}.jpg
  assert_line "corrupt: 1 sample was lost without a word: 2 in stream s"
}

@test "a lost, duplicated, swapped or altered sample is corrupt, and is named" {
  judged lose "corrupt 1 0 0 0"
  assert_failure 1
  assert_line "corrupt: 1 sample was lost without a word: 5 in stream train"
  judged duplicate "corrupt 0 1 0 0"
  judged repeat "corrupt 1 1 0 0"
  judged swap "corrupt 0 0 2 0"
  judged alter "corrupt 0 0 1 0"
}

@test "samples without IDs are judged by their digests" {
  export ID=-
  judged healthy "ok 0 0 0 0"
  judged lose "corrupt 1 0 0 0"
  judged duplicate "corrupt 0 1 0 0"
  judged alter "corrupt 0 0 1 0"
  judged skip "skipped 0 0 0 1"
  judged skip-and-lose "corrupt 1 0 0 1"
}

@test "loss counts where success is claimed, and not where it is not" {
  judged quit "corrupt 5 0 0 0"
  judged leave "not-fired 0 0 0 0"
  assert_json "$RECORD" .doubt "it stopped 5 samples short of the control, and gave no error"
  judged fail "error 0 0 0 0"
  judged lose-and-fail "error 0 0 0 0"
}

@test "a skip must be declared exactly" {
  judged skip "skipped 0 0 0 1"
  judged skip-and-lose "corrupt 1 0 0 1"
  judged false-skip "corrupt 0 0 0 1"
}

@test "a skip excuses no wrong sample" {
  judged skip-and-shift "corrupt 0 0 7 1"
  judged skip-and-alter "corrupt 0 0 1 1"
  judged skip-and-slide "corrupt 0 0 7 1"
}

@test "a pad is no duplicate, but must be right" {
  judged pad "ok 0 0 0 0"
  judged wrong-pad "corrupt 0 0 1 0"
}

@test "a sample that the control never delivered is extra" {
  judged extra "corrupt 0 0 0 0"
  assert_json "$RECORD" .samples.extra 1
  judged skip-and-borrow "corrupt 0 0 0 1"
  # As in a loader that drops its last batch.
  judged skip-and-refill "skipped 0 0 0 1" --expect skipped
  assert_failure 3
}

@test "a subject that cannot repeat itself does not pass, and still fails by its IDs" {
  judged healthy "ok 0 0 0 0" --env UNSEEDED=1
  assert_failure 3
  assert_json "$RECORD" '[.checked, (.doubt | test("cannot repeat itself"))]' '["ids",true]'
  judged lose "corrupt 1 0 0 0" --env UNSEEDED=1
}

@test "a wrong label is found beside pixels that cannot be compared" {
  judged healthy "ok 0 0 0 0" --env NOISY=1
  assert_failure 3
  assert_json "$RECORD" .checked fields
  judged alter "corrupt 0 0 1 0" --env NOISY=1
  assert_line "corrupt: 1 sample was delivered with wrong contents: 5 in stream train (in field label)"
  judged alter "corrupt 0 0 1 0" --env NOISY=1 --env ID=-
}

@test "a stop in one stream excuses nothing in another" {
  trial --check --data data --damage truncate=0 -- sh -c \
    'printf "sample\tval\t1\tx\nstop\tval\n" >>"$LOADERLAB_LEDGER"; exec "$0" quit' "$SUBJECT"
  assert_json "$RECORD" '[.outcome, .samples.lost]' '["corrupt",5]'
}

@test "a stream is matched by its place where its name differs" {
  trial --check --same-as env --same-as STREAM=Old.0@0 --same-as "$SUBJECT" -- env STREAM=New.1@0 "$SUBJECT"
  assert_success
  trial --check --same-as env --same-as STREAM=Old.0@0 --same-as "$SUBJECT" -- env STREAM=Old.0@1 "$SUBJECT"
  assert_outcome corrupt
}

@test "--unique does not vouch for equal samples without IDs, and fails when all are repeated" {
  unique() {
    trial --unique -- sh -c "{ seq 100; seq $1; }"' | sed "s/^/sample\ts\t-\t/" >>"$LOADERLAB_LEDGER"'
  }
  unique 0
  assert_success
  unique 3
  assert_failure 3
  assert_json "$RECORD" '.doubt | test("^3 samples without an ID")' true
  unique 100
  assert_json "$RECORD" '[.outcome, .samples.duplicated]' '["corrupt",100]'
}

@test "--unique does not vouch for samples without IDs that are augmented at random" {
  trial --unique -- env ID=- UNSEEDED=1 "$SUBJECT"
  assert_failure 3
  assert_json "$RECORD" '.doubt | test("a repeat would not show")' true
}

@test "skips alone verify nothing" {
  trial --check --shm ro --expect skipped -- sh -c '[ -w /dev/shm ] && verb=sample || verb=skip
    printf "$verb\ts\ta\tb\n" >>"$LOADERLAB_LEDGER"'
  assert_json "$RECORD" '[.verdict, .checked]' '["inconclusive","nothing"]'
}

@test "more streams than can be checked are told as that" {
  trial --check -- sh -c 'seq 4100 | sed "s/.*/sample\tVideo.&@0\t0\td/" >>"$LOADERLAB_LEDGER"'
  assert_line --regexp '^inconclusive: its ledger has over 4,096 streams'
}

@test "our own SIGKILL is not taken for the OOM killer's" {
  local say='echo "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed."'
  trial -- sh -c "$say; exit 1"
  assert_json "$RECORD" .diagnosis.cause worker-oom
  trial --fault 'open:signal=KILL:path=state' -- sh -c "cat data/state; $say; exit 1"
  assert_json "$RECORD" .diagnosis.cause planned-signal
}

@test "a hang is found, at exit too, and while it prints" {
  judged hang "hang 0 0 0 0" --stall 500ms
  assert_json "$RECORD" '.threads[0] | [.role, .name, (.waits_in | test("nanosleep"))]' '["main","sleep",true]'
  judged hang-at-exit "hang 0 0 0 0" --stall 500ms
  judged spin "hang 0 0 0 0" --stall 500ms --quiet
}

@test "a crash is found, also below a launcher that hides it" {
  judged crash "crash 0 0 0 0"
  trial --data data --damage truncate=0 -- bash -c '"$0" crash & exec sleep 1' "$SUBJECT"
  assert_json "$RECORD" '[.outcome, .exit.status]' '["crash",0]'
}

@test "a crash is found when the process had gone before its begin was read" {
  trial -- sh -c 'sh -c "kill -SEGV \$\$" & wait $!; status=$?
    printf "begin\ts\t$!\n" >>"$LOADERLAB_LEDGER"; exit $status'
  assert_json "$RECORD" '[.outcome, .exit.status]' '["crash",139]'
}

@test "a ledger is read to its end, however short the grace" {
  trial --grace 0 -- sh -c 'sleep 600 & yes "sample	s	-	d" | head -n 3000000 >lines
    exec cat lines >>"$LOADERLAB_LEDGER"'
  assert_json "$RECORD" '[.outcome, .samples.delivered]' '["leak",3000000]'
}

@test "an orphan or a segment is a leak, but not within the grace or on the ignore list" {
  judged orphan "leak 0 0 0 0" --grace 200ms
  assert_json "$RECORD" '.leaks.processes | length' 1
  judged segment "leak 0 0 0 0"
  assert_json "$RECORD" .leaks.shm '["segment"]'
  judged brief-orphan "ok 0 0 0 0"
  judged openmp "ok 0 0 0 0"
  assert_json "$RECORD" .leaks.ignored '["__KMP_REGISTERED_LIB_1"]'
}

@test "a slow start and a pause between batches are healthy" {
  judged start-slowly "ok 0 0 0 0" --stall 1s
  judged pause "ok 0 0 0 0" --stall 1s
}

@test "two streams are judged apart" {
  trial --check --data data --damage truncate=0 -- sh -c 'STREAM=a "$0" healthy & STREAM=b "$0" healthy; wait' "$SUBJECT"
  assert_json "$RECORD" '[.outcome, .samples.delivered]' '["ok",18]'
  trial --check --data data --damage truncate=0 -- sh -c 'STREAM=a "$0" lose & STREAM=b "$0" duplicate; wait' "$SUBJECT"
  assert_json "$RECORD" '[.outcome, .samples.lost, .samples.duplicated]' '["corrupt",1,1]'
}

@test "--unique finds a repeat across ranks, and none between two loaders" {
  trial --unique -- sh -c 'STREAM=rank0 "$0"; STREAM=rank1 "$0"' "$SUBJECT"
  assert_json "$RECORD" '[.outcome, .samples.duplicated]' '["corrupt",9]'
  trial --unique -- sh -c 'STREAM=train@0 "$0"; STREAM=val@0 "$0"; STREAM=val@0 "$0"' "$SUBJECT"
  assert_json "$RECORD" '[.outcome, .checked]' '["ok","unique"]'
}

@test "a failed control, or time running out, is inconclusive" {
  judged healthy "inconclusive 0 0 0 0" --env ALWAYS=fail
  assert_failure 3
  assert_output --partial "the control"
  trial --timeout 300ms --quiet -- sh -c 'while :; do echo busy; done'
  assert_outcome inconclusive
}

@test "a fault that never fired is no pass" {
  judged healthy "not-fired 0 0 0 0" --fault batch:signal=KILL:who=worker:when=9
  assert_failure 3
  judged fail "error 0 0 0 0" --fault batch:signal=KILL:when=9 --expect error
  assert_failure 3
  assert_json "$RECORD" .verdict blocked
  judged lose "corrupt 1 0 0 0" --fault batch:signal=KILL:when=9 --expect corrupt
  assert_json "$RECORD" .verdict blocked
}

@test "a fault is avoided only if it fires in the twin" {
  judged healthy "not-fired 0 0 0 0" --fault memfd:error=ENOSYS --twin probe --twin memfd
  assert_success
  assert_json "$RECORD" .verdict avoided
  judged healthy "not-fired 0 0 0 0" --fault memfd:error=ENOSYS --twin true
  assert_failure 3
}

@test "a twin cannot vouch for damage that went unread" {
  loaderlab data make few --count 8 --size 32x32
  trial --data few --damage flip:at=99.99% --check --fault memfd:error=ENOSYS:when=99 --twin true -- \
    loaderlab load few --batch 1 --size 8 --max-batches 7
  assert_failure 3
  assert_output --partial "stopped before the end of an epoch"
  refute_output --partial "in the twin"
}

@test "the twin of a subject with simulated pinning has a device to pin for" {
  loaderlab data make photos --count 32 --size 32x24 >/dev/null
  judged healthy "not-fired 0 0 0 0" --simulate-pin --fault batch:unlink:when=2 \
    --twin "$BUILD/libexec/loaderlab/reproducers/shm-unlinked/broken" --twin photos
  assert_json "$RECORD" .verdict avoided
}

@test "a count of batches to stop after asks for a ledger" {
  trial --stop-after 5batches -- true
  assert_output --partial "--stop-after counts the batches of a ledger"
  trial --stop-after 5s -- true
  refute_output --partial "--stop-after"
}

@test "a batch fault is asynchronous where the subject does not wait for it" {
  judged hang "killed 0 0 0 0" --fault batch:signal=KILL:when=1
  assert_json "$RECORD" '.faults[0].asynchronous' true
}

@test "a batch fault lands before a built-in subject asks for its next batch" {
  loaderlab data make photos --count 24 --size 32x32 >/dev/null
  for _ in {1..20}; do
    trial --fault batch:signal=KILL:when=3 -- loaderlab load photos --batch 2 --size 8 --workers 1
    assert_json "$RECORD" '[.outcome, .batches, .samples.delivered, .faults[0].asynchronous]' \
      '["killed",3,6,false]'
  done
}

@test "rank picks one main process" {
  loaderlab data make photos --count 24 --size 32x32 >/dev/null
  trial --unique --fault batch:signal=KILL:rank=1:when=2 -- sh -c '
    for rank in 0 1; do RANK=$rank WORLD_SIZE=2 loaderlab load photos --batch 2 --size 8 || echo "lost $rank" & done; wait'
  assert_line "lost 1"
  assert_json "$RECORD" '[.outcome, .samples.delivered]' '["killed",16]'
}

@test "--stop-after ends a long job, and still checks what it delivered" {
  ALWAYS=hang-at-exit trial --check --stop-after 2batches -- "$SUBJECT"
  assert_outcome ok
  assert_json "$RECORD" '[.samples.delivered, .batches]' '[6,2]'
  judged alter "corrupt 0 0 1 0" --stop-after 2batches
  trial --stop-after 1batch -- sh -c 'printf "batch\ts\n" >>"$LOADERLAB_LEDGER"; exit 1'
  assert_outcome ok
  trial --stop-after 200ms -- sh -c 'while echo step; do sleep 0.1; done'
  assert_json "$RECORD" '[.outcome, .exit]' '["ok",null]'
}

@test "a hang that --stop-after would have cut short is still a hang" {
  trial --stop-after 1s --stall 2s -- sleep 600
  assert_outcome hang
}

@test "damage with no effect has not fired, as the end of an epoch shows, to which a trial runs on" {
  loaderlab data make few --count 8 --size 32x32
  # A flip in the last byte, which is the end marker's, harms no pixel.
  local harmless=(--data few --damage flip:at=99.99% --check)
  trial "${harmless[@]}" -- loaderlab load few --batch 1 --size 8 --max-batches 7
  assert_failure 3
  assert_outcome not-fired
  trial "${harmless[@]}" --stop-after 1batch -- loaderlab load few --batch 1 --size 8 --epochs 9
  assert_failure 3
  assert_output --partial "no sample came from the spoiled bytes"
}

@test "with no ledger --check is inconclusive, and the record says that the data went unchecked" {
  trial --check -- true
  assert_failure 3
  assert_json "$RECORD" '[.outcome, .checked, (.summary | test("unchecked"))]' '["ok","nothing",true]'
}

@test "a ledger of garbage, or endless output, gets a verdict in bounded memory" {
  needs_plain_build "ASan cannot start under this limit"
  ulimit -v 200000
  trial --check -- sh -c 'head -c 20000000 /dev/urandom >>"$LOADERLAB_LEDGER"
    head -c 20000000 /dev/zero | tr "\0" x >>"$LOADERLAB_LEDGER"'
  assert_json "$RECORD" '[.outcome, (.summary | test("not valid"))]' '["inconclusive",true]'
  trial --quiet --expect-output '^the end$' -- sh -c 'yes | head -c 300000000; echo the end'
  assert_success
}

@test "a ledger that does not fit in memory is judged sample by sample" {
  trial --check --unique --data data --damage truncate=0 -- sh -c '
    read -r _ <data/state && first=1 || first=2
    seq -f "sample	s	%.0f	d" $first 400000 >>"$LOADERLAB_LEDGER"'
  assert_line "corrupt: 1 sample was lost without a word: 1 in stream s"
  assert_json "$RECORD" .samples.delivered 399999
}

@test "a script with its own ledger is not blamed for a shift of the draws that we pinned" {
  cat >draws.py <<'END'
import os, random, sys
with open(os.environ["LOADERLAB_LEDGER"], "a") as ledger:
    for index in range(40):
        is_bad = index == 5 and not open("data/state").read()
        if is_bad and sys.argv[1] != "loses":
            print("skip", "s", index, "bad", sep="\t", file=ledger)
        elif not is_bad:
            print("sample", "s", index, random.random(), sep="\t", file=ledger)
END
  trial --check --data data --damage truncate=0 --expect skipped -- python3 draws.py skips
  assert_json "$RECORD" '[.verdict, .samples.wrong]' '["inconclusive",0]'
  trial --check --data data --damage truncate=0 -- python3 draws.py loses
  assert_json "$RECORD" '[.outcome, .samples.lost, .samples.wrong]' '["corrupt",1,0]'
}
