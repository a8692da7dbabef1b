#!/usr/bin/env bats
# A pass needs evidence: the damage was read, all that was due came, and nothing was left behind.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

JOB=(/usr/bin/python3 "$BATS_TEST_DIRNAME/photo_job.py")
EIO=(--fault 'open:error=EIO:path=*.jpg:when=3')

setup_file() {
  mkdir "$BATS_FILE_TMPDIR/photos"
  cd "$BATS_FILE_TMPDIR" || return
  loaderlab data make photos/train --count 120 --classes 1 --size 16x16
  loaderlab data make photos/unused --count 400 --classes 1 --size 16x16
}

setup() {
  cd "$BATS_FILE_TMPDIR" || return
}

@test "damage goes to a file that the control read, and early enough for --stop-after" {
  for seed in 1 2 3; do
    trial --check --data photos --damage flip --seed $seed --stop-after 3batches --stall 500ms -- \
      "${JOB[@]}" endless slow
    assert_json "$RECORD" '[.outcome, .damage[0].read]' '["corrupt",true]'
  done
}

@test "damage is aimed through a link and a mount too" {
  ln -sfn photos linked
  local job='for f in "$0"/train/*/*1.jpg; do printf "sample\ts\t$f\t$(cksum <"$f")\n"; done >>"$LOADERLAB_LEDGER"'
  trial --check --data photos --damage flip -- sh -c "$job" linked
  assert_outcome corrupt
  trial --check --data photos --damage flip --mount photos:/mnt/p -- sh -c "$job" /mnt/p
  assert_outcome corrupt
}

@test "a control that reads none of the files, as from a cache, is inconclusive" {
  trial --check --data photos --damage flip:path='unused/*' -- "${JOB[@]}"
  assert_failure 3
  assert_line --regexp '^inconclusive: .* the control read 0 of the 400 matching files'
}

@test "damage that the trial never read has not fired, whether it finishes or fails" {
  trial --data photos --damage flip:path='unused/*' -- "${JOB[@]}"
  assert_json "$RECORD" '[.outcome, .verdict]' '["not-fired","inconclusive"]'
  trial --data photos --damage flip --expect error -- false
  assert_json "$RECORD" .verdict blocked
}

@test "finishing on damage that was read proves nothing without --check" {
  trial --data photos --damage flip:path='train/*' -- "${JOB[@]}"
  assert_json "$RECORD" '[.outcome, .verdict]' '["ok","inconclusive"]'
}

@test "a forged read has fired only if the loader needed those bytes" {
  # The first of each file's reads is a look, and the second is used.
  for stop in 1000batches 4batches; do
    for action in flip retval=0; do
      local options=(--check --stop-after "$stop" -- "${JOB[@]}" looks)
      trial --fault "read:$action:path=*/000002.jpg:when=1" "${options[@]}" verifies
      assert_json "$RECORD" '[.outcome, .verdict]' '["not-fired","inconclusive"]'
      trial --fault "read:$action:path=*/000002.jpg:when=2" "${options[@]}" verifies
      assert_success
    done
  done
  trial --check --fault 'read:flip:path=*/000002.jpg:when=2' -- "${JOB[@]}" looks
  assert_outcome corrupt
}

@test "the next epoch's read does not make up for a flip" {
  local options=(--check --stop-after 100batches -- "${JOB[@]}" endless looks verifies)
  trial --fault 'read:flip:path=*/000002.jpg:when=1' "${options[@]}"
  assert_output --partial "had no use for"
  trial --fault 'read:flip:path=*/000002.jpg:when=2' "${options[@]}"
  assert_success
}

@test "--stop-after finds a sample that was due and did not come, and waits for one that is late" {
  trial --check "${EIO[@]}" --stop-after 4batches -- "${JOB[@]}" endless
  assert_json "$RECORD" '[.outcome, .samples.lost]' '["corrupt",1]'
  trial --check "${EIO[@]}" --stop-after 4batches -- "${JOB[@]}" endless retries-later
  assert_success
}

@test "in an epoch that is too long to wait for, only a sample that cannot come later is lost" {
  local cut=(--check --stop-after 2batches --stall 500ms)
  trial "${cut[@]}" "${EIO[@]}" -- "${JOB[@]}" endless slow retries-later
  assert_json "$RECORD" '[.verdict, .samples.lost, .batches < 60]' '["inconclusive",0,true]'
  assert_output --partial "put off a second try"
  trial "${cut[@]}" --fault 'open:error=EIO:path=*.jpg:when=3..40' -- "${JOB[@]}" endless slow retries-later no-ids
  assert_json "$RECORD" '[.verdict, .samples.wrong]' '["inconclusive",0]'
  trial "${cut[@]}" "${EIO[@]}" -- "${JOB[@]}" endless slow zeros no-ids
  assert_json "$RECORD" '[.outcome, .samples.wrong]' '["corrupt",1]'
  trial "${cut[@]}" --fault 'open:error=EIO:path=000002.jpg' -- "${JOB[@]}" endless slow
  assert_json "$RECORD" '[.outcome, .samples.lost, .batches < 60]' '["corrupt",1,true]'
}

@test "a trial that is settled ends at --stop-after, and one whose fault is recent runs on" {
  trial --check --stop-after 4batches -- "${JOB[@]}" endless
  assert_json "$RECORD" '[.verdict, .batches]' '["pass",4]'
  trial --check --fault batch:signal=CONT:when=3 --stop-after 4batches -- "${JOB[@]}" endless
  assert_json "$RECORD" '[.verdict, .batches >= 16]' '["pass",true]'
}

@test "a fault in a sample that was read ahead, and never came, has not fired" {
  trial --check "${EIO[@]}" --stop-after 2batches --stall 500ms -- "${JOB[@]}" endless slow reads-all-first zeros
  assert_json "$RECORD" '[.outcome, .verdict]' '["not-fired","inconclusive"]'
}

@test "a killed worker that its parent has not noticed has not fired" {
  trial --check --fault batch:signal=KILL:who=worker:when=1 --stop-after 2batches --stall 500ms -- \
    "${JOB[@]}" endless slow has-child
  assert_outcome not-fired
}

@test "--stop-after finds a leak that the control lacks, and doubts one that it shares" {
  local options=(--check --stop-after 4batches --grace 60s)
  trial "${options[@]}" "${EIO[@]}" -- "${JOB[@]}" endless retries-later leaks
  assert_json "$RECORD" '[.outcome, .leaks.shm]' '["leak",["left"]]'
  trial "${options[@]}" -- "${JOB[@]}" endless holds
  assert_json "$RECORD" '[.outcome, .verdict]' '["ok","inconclusive"]'
  trial "${options[@]}" -- sh -c '"$@"; echo never' sh "${JOB[@]}" endless tidies
  assert_success
  refute_output --regexp 'never|KeyboardInterrupt'
}

@test "a process that outlives a job cut short is no pass" {
  trial --check --stop-after 4batches --grace 200ms -- sh -c 'sleep 600 & exec "$@"' sh "${JOB[@]}" endless
  assert_failure 3
  assert_json "$RECORD" .leaks.processes '["sleep 600"]'
}

@test "a full disk under the ledger is no honest error" {
  unshare -rm true || missing "needs user namespaces, for a small disk of its own"
  mkdir -p small
  run -3 unshare -rm sh -c 'mount -t tmpfs -o size=1m x small && TMPDIR=$PWD/small exec "$@"' sh \
    loaderlab run --backend none --writable . --expect error -- \
    sh -c 'yes "sample	s	-	d" | head -c 2000000 >>"$LOADERLAB_LEDGER" || exit 1'
  assert_line --regexp '^inconclusive: the disk under its ledger'
}

@test "a ledger that our own code cannot open is no honest error" {
  trial --expect error --env "PYTHONPATH=$BUILD/python" -- sh -c 'LOADERLAB_LEDGER=/nowhere/x exec "$@"' sh \
    /usr/bin/python3 -c 'import loaderlab; list(loaderlab.watch([[1]]))'
  assert_line --regexp '^inconclusive: loaderlab: cannot write the ledger'
}

@test "a record has the memory of the whole tree, private and shared apart, and no mapped file" {
  head -c 64M /dev/zero >big
  # It goes on once the agent has answered, which takes a sample if one is due.
  trial --env "PYTHONPATH=$BUILD/python" -- /usr/bin/python3 -c '
import itertools, loaderlab, mmap, os, time
mapped = mmap.mmap(os.open("big", os.O_RDONLY), 0, prot=mmap.PROT_READ)
shared = mmap.mmap(-1, 8 << 20)
shared.write(bytes(8 << 20)), sum(mapped[::4096])
ready, done = os.pipe(), os.pipe()
if not os.fork():
    kept = b"x" * (32 << 20)
    os.write(ready[1], b"."), os.read(done[0], 1), os._exit(0)
os.read(ready[0], 1)
end = time.monotonic() + 2
for _ in loaderlab.watch(itertools.takewhile(lambda _: time.monotonic() < end, itertools.repeat([1]))):
    time.sleep(0.01)
os.write(done[1], b"."), os.wait()'
  assert_json "$RECORD" '.usage | [.private_peak_bytes / 1048576 | . > 32 and . < 64] + [.shared_peak_bytes]' \
    '[true,8388608]'
  assert_json "$RECORD" '.timeline | [.private_memory, .shared_memory | length > 0]' '[true,true]'
}

@test "a kill at a batch gives a worker time to unlink an object that it is making" {
  trial --fault batch:signal=KILL:who=worker --env "PYTHONPATH=$BUILD/python" -- /usr/bin/python3 -c '
import loaderlab, os, signal
made = os.pipe()
if not os.fork():
    os.open("/dev/shm/never-unlinked", os.O_CREAT), os.write(made[1], b"."), signal.pause()
os.read(made[0], 1)
list(loaderlab.watch([[1]])), os.wait()'
  assert_json "$RECORD" '[.outcome, .faults[0].first_at_s - .first_batch_s >= 0.1]' '["leak",true]'
}

@test "a skip that the control makes too does not show that spoiled bytes were used" {
  local flip=(--check --expect skipped --fault 'read:flip:path=*/000002.jpg:when=1')
  trial "${flip[@]}" -- "${JOB[@]}" looks filters
  assert_outcome not-fired
  trial "${flip[@]}" -- "${JOB[@]}" verifies filters
  assert_success
}
