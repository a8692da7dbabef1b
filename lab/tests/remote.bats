#!/usr/bin/env bats
# Verdicts on a subject that reads from the server of --serve. Each mistake has its sound twin.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir shards
  for shard in 0 1 2 3; do seq -f "row$shard%g text" 10 19 >"shards/$shard.txt"; done
  cp "$BATS_TEST_DIRNAME/remote_job.py" .
  JOB=(/usr/bin/python3 -S remote_job.py)
}

# struck FAULT [OPTION...] -- HABIT...
struck() {
  local options=(--serve shards --check --fault "http:$1")
  while shift && [[ $1 != -- ]]; do options+=("$1"); done
  trial "${options[@]}" -- "${JOB[@]}" "${@:2}"
}

@test "a swallowed error fails with the number lost; an honest one and a retry pass" {
  for fault in status=503 reset cut; do
    struck "$fault:when=2" --expect ok,error -- swallow
    assert_failure 1
    assert_json "$RECORD" '[.outcome, .samples.lost, .requests.list[1].retries]' '["corrupt",10,0]'
    assert_output --partial "and it never asked again"
    struck "$fault:when=2" --expect error --
    assert_success
    assert_json "$RECORD" .named.cause true
    struck "$fault:when=2" -- retry=1
    assert_success
  done
}

@test "a body that is cut between two records must not be taken for the whole" {
  struck cut=between:when=3 -- trusting
  assert_json "$RECORD" '[.outcome, .samples.lost, .samples.wrong]' '["corrupt",5,0]'
}

@test "a fault in a reply that it had no use for has not fired" {
  for fault in cut flip status=503; do
    struck "$fault:when=3" -- looks swallow
    assert_json "$RECORD" '[.outcome, .verdict]' '["not-fired","inconclusive"]'
    assert_output --partial "had no use for"
  done
  struck cut:when=1 -- looks ranges swallow
  assert_outcome not-fired
  struck cut:when=3..4 -- looks swallow
  assert_outcome corrupt
  struck cut:when=3..4 -- looks retry=1
  assert_success
  mkdir shards/mirror && cp shards/*.txt shards/mirror
  struck cut:when=2 -- mirror
  assert_success
}

@test "nor has it in a job that is cut short, or one that makes many requests" {
  # Of each two requests, the first is a look.
  for options in "3 --stop-after 3batches" "19 --stop-after 12batches" 603; do
    read -ra options <<<"$options"
    struck "status=503:when=${options[0]}" "${options[@]:1}" -- looks retry=1 epochs=80
    assert_json "$RECORD" '[.outcome, .verdict]' '["not-fired","inconclusive"]'
    struck "status=503:when=$((options[0] + 1))" "${options[@]:1}" -- looks retry=1 epochs=80
    assert_success
  done
}

@test "two objects joined are corrupt, and a client that starts over is right" {
  struck replace:when=2 -- ranges
  assert_outcome corrupt
  struck replace:when=2 -- ranges pinned retry=1
  assert_success
  struck replace:when=3 -- ranges first=2
  assert_outcome not-fired
  assert_output --partial "did not notice"
}

@test "who=, after= and a share of the requests aim a fault" {
  struck status=500:who=worker -- worker swallow
  assert_json "$RECORD" '[.requests.list[].status]' '[200,500,200,500]'
  struck status=500:who=main:after=batch1 -- worker swallow
  assert_json "$RECORD" '[.requests.list[].status]' '[200,200,500,200]'
  struck status=500:when=75%+ -- swallow
  assert_json "$RECORD" '[.requests.list[].status]' '[200,200,500,500]'
  struck signal=KILL:who=worker:when=1 -- worker
  assert_json "$RECORD" '[.outcome, .samples.lost]' '["corrupt",10]'
}

@test "back-off, a slow link and a planned delay outlast --stall, and are no hang" {
  struck status=503:when=2..4 --stall 1s -- retry=3 pause=0.6
  assert_success
  struck slow=40:when=2 --stall 2s --
  assert_success
  struck delay=3s:when=2 --stall 1s --
  assert_success
}

@test "a client with no timeout hangs, and one whose timeout outlasts all allowances does not" {
  struck stall:when=2 --stall 2s --
  assert_outcome hang
  assert_output --partial "on a socket with no timeout"
  struck stall:when=2 --stall 500ms -- polling
  assert_outcome hang
  assert_output --partial "no timeout ended that"
  struck stall:when=2 --stall 1s -- timeout=9 retry=1
  assert_success
  struck stall:when=2 --stall 1s -- timeout=2 polling retry=1
  assert_success
  struck stall:when=2 --stall 1s -- alarm=3 retry=1
  assert_success
}

@test "retries that never end are a hang, and the record shows the storm" {
  struck status=503:when=2+ --stall 200ms -- retry=1000000000
  assert_outcome hang
  assert_output --partial "never gave up"
  assert_json "$RECORD" '[.requests.list[1].retries > 20, (.requests.list | length) <= 1000]' '[true,true]'
}

@test "damage is aimed at what the control fetched, and served in every backend" {
  echo "never fetched" >shards/4.txt
  for backend in bwrap none; do
    for seed in 1 2 3; do
      trial --backend $backend --serve shards --check --damage truncate=24 --seed $seed -- "${JOB[@]}"
      assert_json "$RECORD" '[.outcome, .samples.lost, .damage[0].read]' '["corrupt",8,true]'
    done
  done
  trial --serve shards --check --damage delete --expect error -- "${JOB[@]}"
  assert_success
}

@test "a container gets the server too, outside its limits" {
  needs_docker
  needs_plain_build "the sanitizer cannot report from a container"
  struck status=503:when=2 --pids 1 -- retry=1
  assert_success
  assert_json "$RECORD" '[.environment.backend, .requests.total]' '["docker",5]'
  struck stall:when=2 --backend docker --stall 1s --
  assert_outcome hang
}

@test "a job that is cut short before it needs a shard that it lost does not pass" {
  for fault in status=500 delay=1m; do
    struck "$fault:when=1" --stop-after 20batches --stall 3s -- ahead swallow timeout=2
    assert_outcome not-fired
  done
  struck status=500:when=1 --stop-after 20batches --stall 3s -- ahead retry=1
  assert_success
}

@test "a job that is cut short can still fetch while it ends" {
  trial --serve shards --check --stop-after 1batches --grace 1m --fault http:reset:when=9 --expect not-fired -- /usr/bin/python3 -c '
import os, signal, subprocess, urllib.request
def fetch(): return len(urllib.request.urlopen(os.environ["LOADERLAB_URL"] + "/0.txt").read())
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
worker = subprocess.Popen("cat", stdin=subprocess.PIPE)
with open(os.environ["LOADERLAB_LEDGER"], "a") as ledger:
    ledger.write(f"begin\ts\t{os.getpid()}\nsample\ts\t0\t{fetch()}\nbatch\ts\n")
signal.sigwait([signal.SIGINT])
fetch()'
  assert_success
  assert_json "$RECORD" '[.requests.list[].bytes]' '[120,120]'
}

@test "it goes on serving a job that is started again" {
  trial --serve shards --restart --fault batch:signal=KILL:when=2 -- "${JOB[@]}"
  assert_json "$RECORD" '.requests.total >= 6' true
}

@test "a sweep fails each request, and shrinks what it finds" {
  run -1 loaderlab sweep --serve shards --points http --json lossy.json -- "${JOB[@]}" swallow
  assert_json lossy.json '[.calls.http, (.findings | length), (.findings[0].faults[0] | test("^http:status=503:.*when=\\d+(:|$)"))]' '[4,1,true]'
  assert_json lossy.json '.findings[0].replay | test("--serve shards")' true
  run -0 loaderlab sweep --serve shards --points http --json sound.json -- "${JOB[@]}" retry=1
  assert_json sound.json '.trials' 8
}

@test "a proxy of the user's is kept out of the way" {
  http_proxy=http://127.0.0.1:9 no_proxy=example.test trial --serve shards -- \
    /usr/bin/python3 -c 'import os, urllib.request as r; r.urlopen(os.environ["LOADERLAB_URL"] + "/0.txt"); print(os.environ["no_proxy"])'
  assert_success
  assert_output --partial "127.0.0.1,example.test"
}

@test "what cannot be served is refused, with the cause" {
  while IFS='|' read -r options message; do
    read -ra options <<<"$options"
    run loaderlab run "${options[@]}" -- true
    assert_usage_error "$message"
  done <<'END'
--fault http:reset|needs --serve
--page-size 5|needs --serve
--serve missing|No such file
--serve shards/0.txt|give the directory
--serve localhost:9000|begins with http://
--serve s3://bucket|give its server
--serve http://me:pass@127.0.0.1:9|no name or password
--serve http://127.0.0.1:9/a?b|no query
--serve http://127.0.0.1:9 --damage tear|http:cut
--serve shards --writable . --fault http:cut|cache
END
}
