#!/usr/bin/env bats
# `loaderlab gate` on two commands. The differences here are gross, and only measures that a busy
# machine cannot hide are judged; reports/tests/test_costs.c has the statistics.
# shellcheck disable=SC2016 # the commands are for another shell

load ../../../base/tests/common

SPEED=time,throughput,cpu

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

@test "a command passes against itself" {
  run -0 loaderlab gate --old true --new true --ignore $SPEED --min-memory-effect 50% --json out.json --out out
  assert_line --regexp '^time .* ignored$'
  assert_line --regexp '^memory .* no worse$'
  assert_line --partial "nothing shows that both do the same work"
  assert_json out.json '[.verdict, .rounds == (.measures.time.old | length)]' '["pass",true]'
  grep -q '^    The gate passes after' out/gate.md
}

@test "more CPU time fails, in a child too" {
  run -1 loaderlab gate --old true --new '(i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done); true' \
    --ignore time,memory,shm
  assert_line --regexp '^cpu .*  worse$'
}

@test "a new command that delivers less fails, however fast it is" {
  local deliver='printf "sample\ts\t%s\t0\n" >>"$LOADERLAB_LEDGER"' new
  for new in "$deliver a" true; do
    run -1 loaderlab gate --old "$deliver a b" --new "$new" --ignore $SPEED,memory
    assert_line --regexp '^samples +2 +[01] .*  worse$'
  done
}

@test "one sample in a hundred that is always missing fails, unless it is meant" {
  local deliver='printf "sample\ts\t%s\t0\n" >>"$LOADERLAB_LEDGER"'
  local commands=(--old "$deliver $(seq -s ' ' 100)" --new "$deliver $(seq -s ' ' 99)")
  run -1 loaderlab gate "${commands[@]}" --ignore $SPEED,memory
  assert_line --partial 'delivers fewer samples in every run'
  run -0 loaderlab gate "${commands[@]}" --ignore $SPEED,memory,samples
}

@test "with --check a new command fails if its samples are not the old one's" {
  local deliver='printf "sample\ts\ta\t%s\n" >>"$LOADERLAB_LEDGER"' options=(--ignore "$SPEED,memory")
  run -0 loaderlab gate --old "$deliver 0" --new "$deliver 1" "${options[@]}"
  assert_line --partial "Samples were only counted"
  run -0 loaderlab gate --old "$deliver 0" --new "true; $deliver 0" "${options[@]}" --check
  run -1 loaderlab gate --old "$deliver 0" --new "$deliver 1" "${options[@]}" --check --json out.json
  assert_line --partial "did not deliver the right samples"
  run -1 bash -c "$(jq -r .broken_run.replay out.json)"
  assert_line --regexp '^corrupt: '
}

@test "--check is inconclusive if the old command's runs differ, or there is nothing to compare" {
  local deliver='printf "sample\ts\ta\t%s\n" "$(date +%N)" >>"$LOADERLAB_LEDGER"'
  run -3 loaderlab gate --old "$deliver" --new "$deliver" --check
  assert_line --partial "it cannot repeat itself"
  run -3 loaderlab gate --old true --new true --check
  assert_line --partial "it takes a ledger"
}

@test "a larger ring fails by memory, and by shm if it lies there" {
  loaderlab data make photos --count 32 --size 32x32
  local load='loaderlab load photos --workers 2 --batch 8'
  run -1 loaderlab gate --old "$load --size 8" --new "$load" --ignore $SPEED --json out.json
  assert_json out.json '.measures | [.memory.verdict, .shm.verdict, .throughput.verdict]' \
    '["worse","no worse","ignored"]'
  run -1 loaderlab gate --old "$load" --new "$load --transport posix" --ignore $SPEED --json out.json
  assert_json out.json .measures.shm.verdict worse
}

@test "a new command that goes on with wrong data fails, even if the old one stops with an error" {
  local deliver='printf "sample\ts\ta\t%s\n" "$(test -w /dev/shm; echo $?)" >>"$LOADERLAB_LEDGER"'
  run -1 loaderlab gate --check --shm ro --old "test -w /dev/shm && $deliver" --new "$deliver"
  assert_line --regexp '^corrupt: '
}

@test "a new command that skips what the old one delivers fails" {
  local write='printf "sample\ts\ta\tb\n%s\ts\tc\td\n" >>"$LOADERLAB_LEDGER"'
  run -1 loaderlab gate --check --old "$write sample" --new "$write skip"
  assert_line --partial "skips samples that the old one delivers"
}

@test "another order is no loss, though --stop-after cuts the epoch" {
  loaderlab data make photos --count 32 --size 16x16
  local load='loaderlab load photos --batch 2 --size 8 --augment eval'
  run -0 loaderlab gate --check --stop-after 2batches --ignore "$SPEED,memory" --old "$load" --new "$load --shuffle"
}

@test "a leak in workers fails the gate, however large a file their parent has mapped" {
  head -c 96M /dev/zero >big
  cat >job.py <<'END'
import mmap, os, sys, time
mapped = mmap.mmap(os.open("big", os.O_RDONLY), 0, prot=mmap.PROT_READ)
sum(mapped[::4096])
for _ in range(2):
    if not os.fork():
        kept = b"x" * (int(sys.argv[1]) << 20)
        time.sleep(0.2)
        os._exit(0)
os.wait(), os.wait()
END
  run -1 loaderlab gate --old '/usr/bin/python3 job.py 0' --new '/usr/bin/python3 job.py 16' --ignore "$SPEED"
  assert_line --regexp '^memory .* worse$'
}

# Prints the peak of memory, in MiB, that the gate finds for a command.
peak_of() {
  run -3 loaderlab gate --old true --new "$1" --max-rounds 3 --json out.json
  jq '.measures.memory.new | sort | .[1] / 1048576 | floor' out.json
}

@test "a brief spike fails, and a file that is mapped as briefly is no memory" {
  needs_plain_build "a sanitizer takes memory of its own"
  run -1 loaderlab gate --old "spike heap 0" --new "spike heap 3" --ignore $SPEED
  assert_line --regexp '^memory .* worse$'
  head -c 64M /dev/zero >big
  assert [ "$(peak_of "spike file 64")" -lt 16 ]
}

@test "a spike counts on top of what other processes hold, and what they share counts once" {
  needs_plain_build "a sanitizer takes memory of its own"
  local peak
  peak=$(peak_of "spike worker 16")
  assert [ "$peak" -ge 60 ]
  assert [ "$peak" -le 70 ]
  assert [ "$(peak_of "spike vfork 32")" -le 40 ]
}

@test "a brief file in /dev/shm is seen" {
  run -3 loaderlab gate --old true --new 'head -c 2M /dev/zero >/dev/shm/x; rm /dev/shm/x' \
    --max-rounds 6 --json out.json
  assert_json out.json '.measures.shm.new | max >= 1048576' true
}

@test "the memory of several processes is added up" {
  local one='awk "BEGIN { s = \"x\"; while (n++ < 24) s = s s; system(\"$1\") }"'
  printf '%s\n' "$one" >hold
  run -3 loaderlab gate --old 'sh hold "sleep 1"' --new 'sh hold "sh hold '\''sleep 1'\''"' \
    --max-rounds 1 --json out.json
  assert_json out.json '.measures.memory.new[0] > 32 * 1048576' true
}

@test "too few rounds are inconclusive, and say what to raise" {
  run -3 loaderlab gate --old true --new true --max-rounds 3 --json out.json
  assert_line --partial "Inconclusive after 3 rounds. Raise --max-rounds"
  assert_json out.json '[.verdict, .measures.time.at_most]' '["inconclusive",null]'
  run -3 loaderlab gate --old true --new true --max-time 1ms
  assert_line --partial "Raise --max-time"
}

@test "each round runs both, in either order" {
  mkdir log
  run loaderlab gate --old 'printf o >>log/order' --new 'printf n >>log/order' --writable log \
    --max-rounds 30 --min-effect 0.0001%
  assert_equal "$(fold -w 2 log/order | sort -u | xargs)" "no on"
}

@test "a new command that breaks fails; an old one is inconclusive" {
  run -1 loaderlab gate --old true --new 'printf "no \033[2J data"; exit 4' --json out.json
  assert_line 'no \x1b[2J data'
  assert_json out.json .broken_run.exit.status 4
  run -1 loaderlab gate --old true --new 'sleep 100' --stall 1s
  assert_line --regexp '^hang: '
  run -3 loaderlab gate --old false --new false
  assert_line --partial "a run of the old command"
}

# A repository whose last commit makes sub/loader use /dev/shm.
make_repository() {
  git init -q "my repo"
  mkdir "my repo/sub" "$BATS_TEST_TMPDIR/tmp"
  cd "my repo/sub" || return
  local line
  for line in true 'head -c 4M /dev/zero >/dev/shm/x; sleep 0.2; rm /dev/shm/x'; do
    echo "$line" >source
    git add source
    git -c user.name=test -c user.email=test@example.invalid commit -qm change
  done
  export TMPDIR=$BATS_TEST_TMPDIR/tmp
}

@test "two revisions are built and compared, and the repository is left alone" {
  make_repository
  echo 'exit 1' >source
  local before
  before=$(find .. -type f -exec cksum {} + | sort)
  # As in a hook.
  GIT_INDEX_FILE=$PWD/../.git/index run -1 loaderlab gate --old-rev HEAD~ --build 'cp source loader' \
    --ignore $SPEED,memory -- sh loader
  assert_line --regexp '^new: HEAD \([0-9a-f]{12}\), without the changes that are not committed$'
  assert_line --regexp '^shm +0 B +4(.0)? MiB .*  worse$'
  assert_equal "$(find .. -type f -exec cksum {} + | sort)" "$before"
  assert_equal "$(ls -A "$TMPDIR")" ""
}

@test "a change that is not committed is not passed by comparing a commit with itself" {
  make_repository
  echo 'exit 1' >source
  run loaderlab gate --old-rev HEAD --max-rounds 1 -- sh source
  assert_usage_error "commit them"
}

@test "a change is not passed because both revisions read the user's own checkout" {
  make_repository
  run loaderlab gate --old-rev HEAD~ --max-rounds 1 -- sh "$PWD/source"
  assert_usage_error "differ in sub/source, but the command reads it from your checkout"

  # As after pip install -e, when Python opens only the compiled module.
  echo 'COUNT = 64' >module.py
  echo data >data
  git add module.py data
  git -c user.name=test -c user.email=test@example.invalid commit -qm add
  echo 'COUNT = 63' >module.py
  git -c user.name=test -c user.email=test@example.invalid commit -qam change
  python3 -m py_compile module.py
  run loaderlab gate --old-rev HEAD~ --max-rounds 1 -- \
    python3 -c 'import sys; sys.path[0] = sys.argv[1]; import module' "$PWD"
  assert_usage_error "differ in sub/module.py"

  run -3 loaderlab gate --old-rev HEAD~ --max-rounds 1 -- cat module.py "$PWD/data"
  assert_line --partial "Inconclusive after 1 round"
}

# commit FILE TEXT
commit() {
  mkdir -p "$(dirname "$1")"
  echo "$2" >"$1"
  git add "$1"
  git -c user.name=test -c user.email=test@example.invalid commit -qm change
}

@test "a change is not passed because both revisions import an installed copy" {
  make_repository
  local site=$BATS_TEST_TMPDIR/site-packages version
  local compare=(loaderlab gate --old-rev HEAD~ --max-rounds 1)
  commit train.py 'import mine.data'
  commit src/mine/__init__.py ''
  commit src/mine/data.py 'COUNT = 64'
  commit src/mine/data.py 'COUNT = 63'
  mkdir "$site"
  cp -r src/mine "$site"
  for version in 64 63 1; do
    echo "COUNT = $version" >"$site/mine/data.py"
    run "${compare[@]}" --env "PYTHONPATH=$site" -- python3 train.py
    assert_usage_error "differ in sub/src/mine/data.py, but the command reads the copy $site/mine/data.py"
  done
  run -3 "${compare[@]}" --env "PYTHONPATH=src:$site" -- python3 train.py
  assert_line --partial "Inconclusive after 1 round"

  commit tests/fakes/mine/data.py 'COUNT = 2'
  run -3 "${compare[@]}" --env "PYTHONPATH=$site" -- python3 train.py
  assert_line --partial "Inconclusive after 1 round"

  commit src/mine/plots.py 'WIDTH = 2'
  run -3 "${compare[@]}" --env PYTHONPATH=src -- python3 train.py
  assert_line --partial "modules that the command does not use have changed"
  run -3 "${compare[@]}" --env "PYTHONPATH=$site" -- python3 train.py
  assert_line --partial "imports a package of that name"
}

@test "nor because they import a copy of another age, or an archive, while the script has changed too" {
  make_repository
  local copy=$BATS_TEST_TMPDIR/copy compare=(loaderlab gate --max-rounds 1 --old-rev) place file
  commit train.py 'import random, single, mine.deep.data'
  for file in single.py mine/{__init__,deep/{__init__,data}}.py; do commit "src/$file" 'COUNT = 1'; done
  cp -r src "$copy"
  (cd "$copy" && python3 -m zipfile -c ../mine.egg mine single.py)
  for file in single.py mine/deep/{data,new}.py; do
    commit "src/$file" 'COUNT = 64'
    commit "src/$file" 'COUNT = 63'
    commit train.py "import random, single, mine.deep.data # $file"
    for place in "$copy" "$BATS_TEST_TMPDIR/mine.egg"; do
      run -3 "${compare[@]}" HEAD~2 --env "PYTHONPATH=$place" -- python3 train.py
      assert_line "changed: sub/src/$file"
      assert_line --partial "from outside the clones"
    done
    run -3 "${compare[@]}" HEAD~2 --env "PYTHONPATH=src:$copy" -- python3 train.py
    assert_line --partial "Inconclusive after 1 round"
  done

  # Neither the standard library nor a module deep in a package is a copy of a script with its name.
  commit tools/random.py ''
  commit tools/data.py ''
  commit train.py 'import random, mine.deep.data'
  run -3 "${compare[@]}" HEAD~3 --env "PYTHONPATH=$copy" -- python3 train.py
  assert_line --partial "Inconclusive after 1 round"
}

@test "a build that goes unused, or a submodule, tests no change, unless that is called unrelated" {
  make_repository
  local compare=(loaderlab gate --old-rev HEAD~2 --ignore "$SPEED,memory")
  commit job /bin/true
  commit Makefile 'CFLAGS = -O0'
  commit job '/bin/true --fast'
  run -0 "${compare[@]}" -- sh job
  run -3 "${compare[@]}" --build 'cp /bin/true loader' -- sh job
  assert_line 'changed: sub/Makefile'
  assert_line --partial "name it with --unrelated"
  run -0 "${compare[@]}" --build 'cp /bin/true loader' --unrelated '*/Makefile' -- sh job

  git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub/vendor"
  commit notes.md words
  commit job '/bin/true --faster'
  run -3 "${compare[@]}" --unrelated 'vendor' -- sh job
  assert_line 'changed: sub/vendor'
  run -0 "${compare[@]}" --unrelated 'vendor' --unrelated 'sub/vendor' -- sh job
}

@test "a change is not passed because both revisions run an installed program" {
  make_repository
  local compare=(loaderlab gate --old-rev HEAD~ --ignore "$SPEED,memory")
  cp source "$BATS_TEST_TMPDIR/installed"
  run "${compare[@]}" -- sh "$BATS_TEST_TMPDIR/installed"
  assert_usage_error "differ in sub/source, but the command reads the copy"
  # Another file that happens to be the same is no copy, if the command reads the clone's too.
  run -0 "${compare[@]}" -- sh -c 'cat source "$0" >/dev/null' "$BATS_TEST_TMPDIR/installed"

  commit job '/bin/true'
  commit loader.c 'int main() {}'
  run -3 "${compare[@]}" --build 'cp /bin/true loader' --json "$BATS_TEST_TMPDIR/out.json" -- sh job
  assert_line 'changed: sub/loader.c'
  assert_line --partial "used nothing that was changed or built"
  assert_json "$BATS_TEST_TMPDIR/out.json" .verdict inconclusive
  run -0 "${compare[@]}" --build 'cp /bin/true loader' -- ./loader

  # The job changes too, and is read, but it still runs the installed program.
  commit job '/bin/true --fast'
  compare=(loaderlab gate --old-rev HEAD~2 --ignore "$SPEED,memory")
  run -3 "${compare[@]}" -- sh job
  assert_line 'changed: sub/loader.c'
  assert_line --partial "used nothing that was built"
  run -0 "${compare[@]}" -- sh -c 'cat loader.c >/dev/null; sh job'
  run -0 "${compare[@]}" --build 'cp /bin/true loader' -- sh -c 'sh job; ./loader'
}

@test "a change to documents and tests alone passes" {
  make_repository
  commit ../docs/images/plan.svg '<svg/>'
  commit README.md words
  commit tests/unit/check.c 'int main() {}'
  run -0 loaderlab gate --old-rev HEAD~3 --ignore $SPEED,memory -- true
  assert_line --partial "both sides ran the same code"
}

@test "a revision that is missing or does not build is named" {
  GIT_CEILING_DIRECTORIES=${PWD%/*} run loaderlab gate --old-rev main -- true
  assert_usage_error "only inside a repository"
  make_repository
  run loaderlab gate --old-rev HEAD --new-rev '$(nowhere)' -- true
  assert_usage_error '--new-rev $(nowhere): this repository has no such commit'
  run -3 loaderlab gate --old-rev HEAD~ --build 'echo no rule; false' -- true
  assert_output $'no rule\nloaderlab: --old-rev HEAD~: --build failed'
}

@test "an interrupt ends the build and removes the checkouts" {
  make_repository
  mkfifo "$BATS_TEST_TMPDIR/started"
  loaderlab gate --old-rev HEAD~ --build 'echo $$ >"$BATS_TEST_TMPDIR/started"; exec sleep 100' -- true 3>&- &
  local gate=$! build ended=0
  build=$(<"$BATS_TEST_TMPDIR/started")
  kill "$gate"
  wait "$gate" || ended=$?
  assert_equal "$ended" 143
  assert [ ! -e "/proc/$build" ]
  assert_equal "$(ls -A "$TMPDIR")" ""
}

@test "wrong usage is one line" {
  local words complaint
  while IFS='|' read -r words complaint; do
    # shellcheck disable=SC2086
    run loaderlab gate $words
    assert_usage_error "$complaint"
  done <<'END'
|give one of
--old a|give one of
--old-rev main|give one of
--old a --new b --update|give one of
--old a --new b c|unexpected 'c'
--old= --new b|is empty
--old a --new b --min-effect 0|more than 0
--old a --new b --ignore speed|throughput
--old a --new b --ignore time,throughput,cpu,memory,shm,samples|nothing to judge
--baseline file|needs a directory
--baseline file dir --shm 1m|--shm does not go with --baseline
END
}
