# What the suite learns of a user's command by itself. These subjects need no framework.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir shards
  for shard in 1 2 3 4; do seq -f "{\"id\": $shard%g}" 10 >shards/$shard.jsonl; done
  cat >job.py <<'END'
import glob, itertools, json, sys
from loaderlab import watch

def rows():
    for path in sorted(glob.glob(sys.argv[1] + "/*.jsonl")):
        try:
            yield from map(json.loads, open(path))
        except OSError:
            if "swallows" not in sys.argv:
                raise

source = itertools.cycle(rows()) if "endless" in sys.argv else rows()
for number, row in enumerate(watch(source, batched=False, ids=lambda row: row["id"])):
    assert "fails" not in sys.argv or number < 9
END
  export PYTHONPATH=$BUILD/python
}

suite() {
  loaderlab suite --shm 64m --json all.json "$@"
}

verdicts() {
  assert_json all.json '[.records[].verdict] | join(" ")' "$1"
}

@test "faults are aimed at the few reads that four shards take" {
  run -0 suite --filter '^storage/(every read|one file|reads come)' -- python3 job.py shards
  assert_output --partial "shards, of which it read 4 .jsonl files."
  verdicts "pass pass pass"
  assert_json all.json '.records[0].expected' '["ok","skipped","error"]'
  run -1 suite --filter '^storage/(every read|one file)' -- python3 job.py shards swallows
  verdicts "fail fail"
}

@test "the data is found behind links, beside other files of its suffix, and in the working directory" {
  mkdir linked && ln -s "$PWD"/shards/* linked/
  run -0 suite --filter 'a data file is cut' --data linked -- python3 job.py linked
  assert_output --partial "linked, of which it read 4 .jsonl files."
  seq -f '{"id": 9%g}' 40 | split -l 2 --additional-suffix .jsonl - shards/
  echo '{}' >settings.jsonl
  run -0 suite --filter 'a data file is cut|every read' -- sh -c 'cat settings.jsonl && exec python3 job.py shards'
  assert_json all.json '.records[1].faults[0].spec | contains("/shards/*.jsonl")' true
  mv shards/1.jsonl settings.jsonl
  run -0 suite --filter 'a data file is cut' -- python3 job.py .
  assert_output --partial "settings.jsonl, of which it read 1 .jsonl file."
}

@test "a long job is cut by itself" {
  run -0 suite --filter 'nothing goes wrong|no sample comes twice' -- python3 job.py shards endless
  assert_output --partial "trials are cut as by --stop-after 50batches"
  verdicts "pass pass"
}

@test "a job that fails with no fault is a finding, and no fault is tried on it" {
  run -1 suite --filter 'nothing goes wrong|every read' -- python3 job.py shards fails
  assert_output --partial "It fails with no fault at all"
  verdicts "fail skip"
}

@test "a skip says what to do next" {
  run -77 suite --filter 'every read|it leaves early|it is killed in mid' -- true
  assert_output --partial "name them with --data"
  assert_output --partial "wrap its loader in loaderlab.watch()"
  run -77 suite --filter 'every read' --data shards -- true
  assert_output --partial "it read no file of --data"
}

@test "a ledger counts without the go-ahead" {
  # shellcheck disable=SC2016
  run -0 suite --filter 'another program fills' -- \
    sh -c 'for i in 1 2 3 4; do printf "sample\ts\t$i\td\nbatch\ts\n"; done >>"$LOADERLAB_LEDGER"'
  verdicts pass
}
