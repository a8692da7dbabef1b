# Warm starts. The job needs no framework: a package of many empty modules stands for one.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  lay_out
  PYTHON=$(python3 -c 'import sys; print(sys.executable)')
}

teardown() {
  [[ -z ${GUEST:-} ]] || rm -rf "$GUEST"
}

lay_out() {
  mkdir shards heavy
  for shard in 1 2 3 4; do seq -f "{\"id\": $shard%g}" 10 >shards/$shard.jsonl; done
  touch heavy/m{1..120}.py
  printf 'from . import m%d\n' {1..120} >heavy/__init__.py
  start_up 'import os, sys; token = os.urandom(8).hex(); print("token", token, flush=True)'
  cat >job.py <<'END'
import os, sys
os.environ["SETTING"] = "from the script"
import heavy
import glob, json

def tell(*fields):
    os.write(ledger, "\t".join(map(str, fields)).encode() + b"\n")

ledger = os.open(os.environ["LOADERLAB_LEDGER"], os.O_WRONLY | os.O_APPEND)
is_warm = os.getpid() == 3
tell("begin", "rows", os.getpid())
exec(open("during.py").read())
for path in sorted(glob.glob("shards/*.jsonl")):
    for line in open(path):
        tell("sample", "rows", json.loads(line)["id"], "-")
        tell("batch", "rows")
tell("epoch", "rows")
END
  touch during.py
}

start_up() {
  printf '%s\n' "$@" >>heavy/__init__.py
}

suite() {
  loaderlab suite --shm 64m --json all.json "$@" -- "$PYTHON" job.py 3>&-
}

# results EXPECTED: each record's verdict, and how it started.
results() {
  assert_json all.json '[.records[] | .verdict + if .started_warm then " warm" else " cold" end] | join(", ")' "$1"
}

# Bats would take a test in a here-document for one of this file's.
scenarios() {
  # shellcheck disable=SC2016 # it is for bats to expand
  sed -e '1i load "$LOADERLAB_SCENARIO_LIB"' -e 's/^scenario /@test /' >mine.bats
}

tokens() {
  jq '[.records[].output_tail | capture("token (?<token>\\w+)").token] | unique | length' all.json
}

@test "trials share one import, and still show what it printed; --cold gives each its own" {
  run -0 suite --filter '^storage/(every read|one file|reads come)'
  assert_output --partial "forked after its imports"
  results "pass warm, pass warm, pass warm"
  assert_equal "$(tokens)" 1
  assert_json all.json '[.records[].usage]' '[null,null,null]'
  run -0 suite --filter '^storage/(every read|one file|reads come)' --cold
  results "pass cold, pass cold, pass cold"
  assert_equal "$(tokens)" 3
}

# Checks, from within each run, that it is as it would be had it started cold.
expect_own_sandbox() {
  start_up 'import subprocess, tempfile' 'pid, setting = os.getpid(), os.environ["SETTING"]' \
    'folder = tempfile.mkdtemp(); open(folder + "/cache", "w").write("made at import")' \
    'os.utime(folder + "/cache", (5, 5))' \
    'def rights(text): return [int(line.split()[1], 16) & ~0b1010 for line in text.splitlines() if line.startswith("Cap") and "Bnd" not in line]' \
    'assert not any(rights(subprocess.getoutput("cat /proc/self/status")))' \
    'assert not rights(open("/proc/self/status").read())[2]'
  cat >during.py <<'END'
import socket
assert (heavy.pid, os.getppid(), heavy.setting) == (os.getpid(), 1, "from the script")
assert sorted(filter(str.isdigit, os.listdir("/proc"))) == ["1", str(os.getpid())]
assert not any(heavy.rights(open("/proc/self/status").read()))
assert open(heavy.folder + "/cache").read() == "made at import"
assert os.path.getmtime(heavy.folder + "/cache") == 5
os.remove(heavy.folder + "/cache")
open("only-mine", "x").close()
socket.create_server(("127.0.0.1", 4711)).detach()
assert not os.listdir("/dev/shm")
print("shm", os.statvfs("/dev/shm").f_blocks * os.statvfs("/dev/shm").f_frsize >> 20)
assert os.statvfs("/usr").f_flag & os.ST_RDONLY and not os.access("/proc/sysrq-trigger", os.W_OK)
END
}

@test "each fork has its own /dev/shm, files, ports and processes, and no more rights" {
  expect_own_sandbox
  run -0 suite --filter 'nothing goes wrong' --shm 1m
  results "pass warm, pass warm"
  assert_json all.json '[.records[].output_tail | capture("shm (?<m>\\d+)").m] | sort' '["1","64"]'
  assert [ ! -e only-mine ]
}

@test "so it is for an ordinary user" {
  ((EUID == 0)) || skip "the other tests are run by one"
  GUEST=$(mktemp -d /tmp/loaderlab-guest-XXXXXX)
  mkdir -p "$GUEST"/{work,temp,kit}
  cp -rL "$BUILD"/{bin,lib,libexec,share} "$GUEST/kit"
  cd "$GUEST/work"
  lay_out
  expect_own_sandbox
  chmod -R a+rX "$GUEST"
  chown -R 65534:65534 . ../temp
  run -0 setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/nonexistent TMPDIR="$GUEST/temp" \
    ../kit/bin/loaderlab suite --shm 64m --json all.json --filter 'nothing goes wrong|every read' \
    -- /usr/bin/python3 job.py 3>&-
  results "pass warm, pass warm"
}

@test "what a fork would lose or share makes trials start cold, and the suite says why" {
  cp heavy/__init__.py plain.py
  while IFS='|' read -r code reason; do
    cp plain.py heavy/__init__.py
    start_up "$code"
    run -0 suite --filter 'every read'
    assert_output --partial "Each trial repeats its imports, since its start-up $reason"
    results "pass cold"
  done <<'END'
import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()|leaves a Python thread
import ctypes; c = ctypes.CDLL(None); c.pthread_create(ctypes.byref(ctypes.c_long()), None, c.pause, None)|leaves the thread
log = open("log", "w")|leaves /
import mmap; shared = mmap.mmap(-1, 4096)|leaves /dev/zero
import signal; signal.alarm(1000)|leaves a timer
import atexit, subprocess; atexit.register(subprocess.Popen(["sleep", "1000"]).kill)|leaves a process
import atexit; open("/dev/shm/x", "w").close(); atexit.register(os.remove, "/dev/shm/x")|uses /dev/shm
import atexit; os.mkdir("/dev/shm/x"); atexit.register(os.rmdir, "/dev/shm/x")|leaves x in /dev/shm
with open("large", "wb") as file: file.truncate(17 << 20)|cannot be carried over
open("a", "w").close(); os.link("a", "b")|cannot be carried over
import shutil; is_small = shutil.disk_usage("/dev/shm").total < 1 << 28|uses /dev/shm
open("/dev/shm/probe", "wb").close(); os.remove("/dev/shm/probe")|uses /dev/shm
END
}

@test "a script that turns to its data before its imports is told so" {
  sed -i '1a open("shards/1.jsonl").close()' job.py
  run -0 suite --filter 'every read'
  assert_output --partial "no large one was seen before it turned to its data"
  results "pass cold"
}

@test "the look that OpenMP takes at /dev/shm is no obstacle" {
  start_up 'os.listdir("/dev/shm"); page = "/dev/shm/__KMP_REGISTERED_LIB_3_0"; open(page, "w").close(); os.remove(page)'
  run -0 suite --filter 'every read'
  results "pass warm"
}

@test "a command that pip installed starts warm, and so does a package that is run with -m" {
  { echo "#!$PYTHON" && cat job.py; } >train
  chmod +x train
  run -0 loaderlab suite --shm 64m --json all.json --filter 'every read' -- ./train
  results "pass warm"
  mkdir package
  touch package/__init__.py
  mv job.py package/__main__.py
  run -0 loaderlab suite --shm 64m --json all.json --filter 'every read' -- "$PYTHON" -m package
  results "pass warm"
}

@test "a script that only fails when it is forked loses none of its scenarios" {
  echo 'assert not is_warm' >during.py
  run -0 suite --filter 'every read'
  assert_output --partial "it fails when forked after them"
  results "pass cold"
}

@test "a wrapper starts cold" {
  run -0 loaderlab suite --shm 64m --json all.json --filter 'every read' -- sh -c "exec $PYTHON job.py"
  assert_output --partial "is not Python itself"
  results "pass cold"
}

@test "neither a server nor its forks reach a socket of the host's" {
  cat >host.py <<'END'
import socket, subprocess, sys
with socket.socket(socket.AF_UNIX) as server:
    server.bind(sys.argv[1])
    server.listen(100)
    status = subprocess.call(sys.argv[2:])
    server.setblocking(False)
    try:
        server.accept()
        sys.exit("it was reached")
    except BlockingIOError:
        sys.exit(status)
END
  # Through a mount of its own, since an overlay would hide the socket anyway.
  GUEST=$(mktemp -d /tmp/loaderlab-XXXXXX)
  call="import socket; socket.socket(socket.AF_UNIX).connect_ex('$GUEST/socket')"
  beside_socket=("$PYTHON" host.py "$GUEST/socket" loaderlab suite --mount "$GUEST" --shm 64m --json all.json
    --filter 'every read' -- "$PYTHON" job.py)
  echo "$call" >during.py
  run -0 "${beside_socket[@]}"
  results "pass warm"
  rm "$GUEST/socket"
  start_up "$call"
  run -0 "${beside_socket[@]}"
  assert_output --partial "calls on a socket of the host's"
  results "pass cold"
}

@test "faults and limits that would have met the imports start cold, and find what is there" {
  start_up 'try: first = open("shards/1.jsonl").read()' 'except OSError: first = None'
  echo 'heavy.first or sys.exit(tell("epoch", "rows"))' >during.py
  scenarios <<'END'
scenario "read at import" { trial --fault 'read:error=EIO:path=*.jsonl:when=1'; accept error; }
scenario "read later" { trial --fault 'read:error=EIO:path=*.jsonl:after=begin:when=1'; accept error; }
scenario "no shm" { trial --shm none; accept ok; }
scenario "few descriptors" { trial --nofile 64; accept ok; }
END
  run -1 suite --scenarios mine.bats
  results "fail cold, pass warm, pass cold, pass cold"
  assert_json all.json '.records[0].outcome' corrupt
}

@test "a failure is replayed cold before it is reported" {
  echo 'open("/dev/shm/left", "w").close()' >during.py
  run -1 suite --filter 'nothing goes wrong'
  results "fail cold"
  assert_json all.json '.records[0].tries' '{"leak":2}'
}

@test "what only a fork does wrong is no failure, and ends warm starts" {
  echo 'is_warm and open("/dev/shm/left", "w").close()' >during.py
  run -0 suite --filter 'nothing goes wrong|every read' --jobs 1
  results "pass cold, pass cold"
  assert_json all.json '.records[0].findings[-1].text | startswith("forked after its imports, it gave leak")' true
}

# A scenario whose Nth try does as the Nth word says. Sandboxes share nothing that could count.
race() {
  scenarios <<END
scenario "a race" {
  if [[ -n \${LOADERLAB_SUITE_RECORD:-} ]]; then
    echo >>'$PWD/tries'
    cut -d ' ' -f "\$(wc -l <'$PWD/tries')" <<<'$1 ' >'$PWD/turn'
  fi
  races
  trial --fault read:delay=1ms:after=begin:when=1
  accept ok error
}
END
  rm -f tries
  echo >turn
  cat >during.py <<'END'
turn = open("turn").read().strip() if os.statvfs("/dev/shm").f_blocks <= 16384 else ""
if turn == "leak":
    open("/dev/shm/left", "w").close()
if turn == "error":
    import atexit
    atexit.register(os._exit, 1)
END
}

@test "a race is tried again and again, and its record says how often each outcome came" {
  race "ok error leak ok ok ok ok ok error leak"
  run -1 suite --scenarios mine.bats
  results "fail cold"
  assert_json all.json '.records[0].tries' '{"leak":2,"error":2,"ok":6}'
  assert_output --partial "the outcome varies (2 leak, 2 error, 6 ok)"
  race "ok ok error"
  run -0 suite --scenarios mine.bats
  assert_json all.json '.records[0] | [.outcome, .tries]' '["error",{"error":1,"ok":7}]'
}

@test "a rare failure that no cold replay shows is neither a pass nor a failure" {
  race "ok leak"
  run -3 suite --scenarios mine.bats
  results "inconclusive warm"
  assert_json all.json '.records[0].doubt | contains("none of 20 cold replays")' true
}

@test "a module that is edited is imported anew" {
  scenarios <<END
scenario "before" { accept ok; }
scenario "after" {
  [[ -z \${LOADERLAB_SUITE_RECORD:-} ]] || echo 'print("edited")' >>'$PWD/heavy/m1.py'
  accept ok --says edited
}
END
  run -0 suite --scenarios mine.bats --jobs 1
  assert_json all.json '[.records[] | .tries, (.findings | length)]' '[null,0,null,0]'
}

count_jobs() {
  pgrep -cf "job.py $BATS_TEST_TMPDIR" || true
}

# Both the server and its fork are there, beside the suite, or else none of them.
has_jobs() {
  (($(count_jobs) == $1))
}

@test "Ctrl-C and SIGKILL leave no server behind" {
  echo 'import time; time.sleep(1000 * (os.statvfs("/dev/shm").f_blocks <= 16384))' >during.py
  mkdir temp
  for signal in INT KILL; do
    TMPDIR=$PWD/temp env --default-signal=INT loaderlab suite --shm 64m --stall 1h --filter 'nothing goes wrong' \
      -- "$PYTHON" job.py "$BATS_TEST_TMPDIR" >/dev/null 2>&1 3>&- &
    eventually has_jobs 3
    kill "-$signal" $!
    wait $! || true
    eventually has_jobs 0
    eventually rmdir temp
    mkdir temp
  done
}

# spawning_job LINE: its worker says what it has. LINE comes between its first import and its next.
spawning_job() {
  mkdir -p site-packages
  [[ ! -d heavy ]] || mv heavy site-packages
  export PYTHONPATH=$PWD/site-packages
  cat >job.py <<END
import os
$1
import heavy
import glob, json, multiprocessing

def work(pipe):
    print("worker", __name__, getattr(heavy, "mark", "unmarked"), os.environ.get("LATE"), flush=True)
    pipe.send((os.getppid(), heavy.token))

if __name__ == "__main__":
    heavy.mark = "marked"
    exec(open("during.py").read())
    ledger = open(os.environ["LOADERLAB_LEDGER"], "a", 1)
    ours, its = multiprocessing.Pipe()
    worker = multiprocessing.get_context("spawn").Process(target=work, args=[its])
    worker.start()
    parent, token = ours.recv()
    worker.join()
    assert (parent, worker.exitcode) == (os.getpid(), 0)
    print("forked" if token == heavy.token else "real")
    for number in range(8):
        print("sample\\trows\\t%d\\t-\\nbatch\\trows" % number, file=ledger)
END
  scenarios <<<'scenario "spawned" { accept ok; }'
  run -0 suite --scenarios mine.bats
  run jq -r '.records[0].output_tail' all.json
}

@test "a spawned worker starts warm too, and has nothing that only the main process did" {
  spawning_job 'os.environ["EARLY"] = "set"'
  assert_line "worker __mp_main__ unmarked None"
  assert_line forked
  results "pass warm"
}

@test "it is a real one if the script's own code has run, or has changed what a worker inherits" {
  echo 'import os; cache = f"cache-{os.getpid()}"' >own.py
  for line in 'is_main = __name__ == "__main__"' 'cache = f"cache-{os.getpid()}"' 'import own'; do
    spawning_job "$line"
    assert_line real
  done
  echo 'os.environ["LATE"] = "set"' >during.py
  spawning_job "import sys"
  assert_line "worker __mp_main__ unmarked set"
  assert_line real
  results "pass warm"
}
