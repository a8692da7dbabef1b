#!/usr/bin/env bats
# What a trial sees and can touch, by each route to a sandbox. Root runs it all as a guest too,
# since an ordinary user's overlays can do less.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts
# shellcheck disable=SC2030,SC2031,SC2317 # each test sets variables for the checks that it names

load ../../base/tests/common

SANDBOXES=(bwrap bwrap-0.6 no-capabilities no-overlays no-capabilities-or-overlays)
ENGINES=(docker docker-without-overlays)

# mock ROUTE PROGRAM PATTERN: on that route, the program refuses an argument that matches.
mock() {
  mkdir -p "$KIT/$1"
  cat >"$KIT/$1/$2" <<END
#!/usr/bin/env bash
for word; do [[ $3 ]] && echo "$2: refused \$word" >&2 && exit 1; done
exec $(command -v "$2") "\$@"
END
  chmod +x "$KIT/$1/$2"
}

setup_file() {
  KIT=$(mktemp -d /tmp/loaderlab-kit-XXXXXX)
  export KIT
  mkdir -p "$KIT/libexec/loaderlab"
  cp -rL "$BUILD"/{bin,lib,share} "$KIT"
  cp "$BUILD/libexec/loaderlab/agent" "$KIT/libexec/loaderlab"
  cp "$BUILD/tests/no_landlock" "$ROOT/faults/tests/sockets.py" "$KIT/bin"
  local lends='$word == ALL && $* == *"--cap-add ALL"*' overlays='-d $word/overlays'
  mock bwrap-0.6 bwrap '$word == --*overlay* || $word == --size'
  mock no-capabilities bwrap "$lends"
  mock no-overlays bwrap "$overlays || \$word == --*overlay* || \$word == --size"
  mock no-capabilities-or-overlays bwrap "$lends || \$word == --*overlay*"
  mock docker-without-overlays docker '$word == *type=overlay*'
  chmod -R a+rX "$KIT"
}

teardown_file() {
  rm -rf "$KIT"
}

setup() {
  BOX=$(mktemp -d /tmp/loaderlab-box-XXXXXX)
  mkdir -p "$BOX"/{home,temp,"my work"}
  cd "$BOX/my work" || return
}

teardown() {
  rm -rf "$BOX" "${OUTSIDE:-}"
}

# user COMMAND...: as $WHO, with the home, TMPDIR and mocks of the test.
user() {
  local become=()
  [[ $WHO == self ]] || become=(setpriv --reuid 65534 --regid 65534 --groups
    "$(stat -Lc %g /var/run/docker.sock 2>/dev/null || echo 65534)")
  "${AROUND[@]}" "${become[@]}" env -u XDG_CACHE_HOME HOME="$BOX/home" TMPDIR="${TEMP_DIR:-$BOX/temp}" \
    PATH="$KIT/$ROUTE:$KIT/bin:/usr/bin:/bin" "$@" 3>&-
}

# each CHECK ROUTE...: runs it for each user and route. $RUN is then the command for a trial.
each() {
  local users=(self)
  ((EUID != 0)) || users+=(guest)
  for WHO in "${users[@]}"; do
    [[ $WHO == self ]] || chown -hR 65534:65534 "$BOX" ${OUTSIDE:+"$OUTSIDE"}
    for ROUTE in "${@:2}"; do
      echo "$WHO, by $ROUTE"
      case $ROUTE in
      docker*) RUN=(loaderlab run --backend docker) ;;
      none*) RUN=(loaderlab run --backend none) ;;
      *) RUN=(loaderlab run --backend bwrap) ;;
      esac
      [[ $ROUTE != *-without-landlock ]] || RUN=(no_landlock "${RUN[@]}")
      "$1"
    done
  done
}

needs_landlock() {
  python3 -c 'import ctypes; assert ctypes.CDLL(None).syscall(444, 0, 0, 1) >= 3' 2>/dev/null ||
    missing "needs Landlock, of Linux 6.2 or later"
}

fingerprint() {
  find "$BOX" -printf '%p %y %l\n' -type f -size -100M -exec cksum {} + | sort | cksum
}

make_project() {
  mkdir -p data/train/{a,b}/deep/er runs/a/b out/last/shards ../home/.cache/hub/x
  touch data/train/{a,b}/deep/er/{1..150}.jpg
  head -c 300K /dev/zero >train.log
  echo 1 | tee out/last/model.pt out/last/shards/0 ../home/.cache/hub/x/old >best.pt
  ln -s "$PWD/best.pt" latest.pt
  echo beside >../note
}

works_as_usual() {
  local before
  before=$(fingerprint)
  run user "${RUN[@]}" -- sh -ec '
    echo "found $(find . -name "*.jpg" -type f | wc -l) $(cat ../note)"
    echo x >>train.log; echo x >runs/a/b/new; echo junk >latest.pt; grep -q junk best.pt
    echo x >>~/.cache/hub/x/old; echo x >"$(mktemp)"
    python3 -c "import os; os.rename(\"out/last\", \"out/previous\")"
    echo "rotated" $(find out | sort) $(cat out/previous/shards/0)'
  assert_success
  assert_line "found 300 beside"
  assert_line "rotated out out/previous out/previous/model.pt out/previous/shards out/previous/shards/0 1"
  assert_equal "$(fingerprint)" "$before"
}

@test "a script finds every file, appends, writes in deep folders and renames one, to no lasting effect" {
  make_project
  each works_as_usual "${SANDBOXES[@]}" none none-without-landlock
}

@test "docker: the same" {
  needs_docker
  make_project
  each works_as_usual "${ENGINES[@]}"
}

@test "it is so beside a checkpoint that is too large to copy" {
  needs_landlock
  make_project
  truncate -s 2G runs/huge.pt
  each works_as_usual no-overlays none
}

@test "it is so in a directory that has a mount point below it" {
  make_project
  mkdir runs/volume
  AROUND=(unshare --mount sh -c 'mount -t tmpfs -o mode=777,size=1m x runs/volume && exec "$@"' -)
  ((EUID == 0)) || AROUND=(bwrap --dev-bind / / --tmpfs "$PWD/runs/volume")
  each works_as_usual bwrap
}

@test "/dev/shm has its size with a bubblewrap that cannot set one" {
  sized() {
    run user "${RUN[@]}" --shm 1m -- df -k --output=size /dev/shm
    assert_line --regexp '^ *1024$'
  }
  each sized bwrap-0.6 no-overlays
}

@test "the subject has none of the capabilities that made its mounts" {
  powerless() {
    run user "${RUN[@]}" -- sh -c 'grep ^CapEff /proc/self/status; find /.loaderlab/*/ -mindepth 2'
    assert_line --index 0 --regexp '^CapEff:\s0{15}[0a]$'
    assert_line --index 1 --regexp '^ok: '
  }
  each powerless bwrap
}

# Its IDs are places in an unsorted listing and resolved paths, and it skips what is cut short.
LISTER='find -L data/ -type f | while read -r file; do
    id="$((n += 1)) $(realpath "$file")"
    if grep -q end "$file"; then printf "sample\ts\t%s\t%s\n" "$id" "$(cksum <"$file")"
    else printf "skip\ts\t%s\tcut\n" "$id"; fi
  done >>"$LOADERLAB_LEDGER"'

# A plain folder, a linked one and linked files.
make_linked_data() {
  mkdir -p data/{plain,files} ../real ../blobs
  local n
  for n in 7 3 9 1 5 8; do
    echo "number $n, to the end" | tee "data/plain/$n.bin" "../real/$n.bin" >"../blobs/$n"
    ln -s "../../../blobs/$n" "data/files/$n.bin"
  done
  ln -s "$BOX/real" data/linked
}

sees_only_the_damage() {
  run user "${RUN[@]}" --check --data data --expect skipped --damage 'truncate:path=plain/*' \
    --damage 'truncate:path=linked/*' --damage 'truncate:path=files/*' -- sh -c "$LISTER"
  assert_success
  assert_line --partial "15 delivered, 3 skipped"
  run user "${RUN[@]}" --data data --damage 'truncate=1:path=linked/3.bin' \
    --damage 'truncate=2:path=files/3.bin' --fault 'open:truncate=3:path=*/files/5.bin' -- \
    sh -c 'cat data/files/5.bin >/dev/null; cat ../real/3.bin ../blobs/3 ../blobs/5; echo'
  assert_line nnunum
}

deletes_in_place() {
  run user "${RUN[@]}" --data data --damage 'delete:path=plain/3.bin' \
    --fault 'open:unlink:path=*/plain/9.bin' -- sh -c 'cat data/plain/9.bin; echo $(ls -U data/plain)'
  assert_line --regexp '^([1578]\.bin ?){4}$'
  assert_equal "$(cat data/plain/[39].bin | wc -l)" 2
}

@test "damage changes no order and no resolved path, and no link leads around it" {
  make_linked_data
  each sees_only_the_damage bwrap-0.6 no-capabilities no-overlays
}

@test "it is so when TMPDIR lists its files in another order" {
  make_linked_data
  OUTSIDE=$(mktemp -d /dev/shm/loaderlab-test-XXXXXX)
  TEMP_DIR=$OUTSIDE each sees_only_the_damage bwrap no-overlays
}

@test "damage and faults delete files, and only for the trial" {
  make_linked_data
  each deletes_in_place bwrap-0.6 no-overlays
}

@test "docker: the same for damage" {
  needs_docker
  make_linked_data
  both() { sees_only_the_damage && deletes_in_place; }
  each both "${ENGINES[@]}"
}

@test "a script that lists the working directory finds no file of ours in a TMPDIR there" {
  make_linked_data
  mkdir temp
  TMPDIR=$PWD/temp trial --data data --damage 'truncate:path=plain/*' -- sh -c 'find . -name "*.bin" | wc -l'
  assert_line --index 0 12
}

@test "every name of a damaged file is listed as damaged" {
  mkdir data && echo 0123456789 >data/a && ln -s a data/b && ln -s . data/loop
  trial --data data --damage truncate:path=b -- true
  assert_json "$RECORD" '[.damage[].path]' '["a","b"]'
}

@test "without overlays, data that is too large to copy is damaged all the same, or refused" {
  make_linked_data
  truncate -s 2G data/plain/huge
  large() {
    run user "${RUN[@]}" --data data --damage truncate=3:path=plain/3.bin -- \
      sh -c 'cat data/plain/3.bin; find data/plain -type f | wc -l'
    assert_line num7
    run -77 user "${RUN[@]}" --data data --damage delete:path=plain/huge -- true
    assert_output --partial "plain/huge cannot be deleted for a trial"
    run -77 user "${RUN[@]}" --data data --fault read:truncate -- true
    assert_output --partial "narrow them with path="
  }
  each large no-overlays
}

@test "thrown-away writes go to a disk, even when TMPDIR is in memory" {
  OUTSIDE=$(mktemp -d /dev/shm/loaderlab-test-XXXXXX)
  on_disk() {
    # An overlay has the size of what takes its writes.
    run user "${RUN[@]}" -- sh -c 'stat -fc "%b blocks" . ~ | sort -u'
    assert_line --index 0 "$(stat -fc '%b blocks' /var/tmp)"
  }
  TEMP_DIR=$OUTSIDE each on_disk bwrap no-capabilities no-overlays none
}

@test "--writable goes with no damage and no fault that spoils data, and with others it holds" {
  mkdir data cache && echo 0123456789 >data/a
  local spoiler
  for spoiler in "--damage flip" "--fault "{read:{flip,short,truncate,interleave,retval=0,error=EIO},open:unlink,batch:truncate:path=a}; do
    # shellcheck disable=SC2086 # several words
    run loaderlab run --data data --writable cache $spoiler -- cp data/a cache
    assert_usage_error "a cache there would keep the spoiled data"
  done
  assert_equal "$(ls cache)" ""
  holds() {
    run user "${RUN[@]}" --check --data data --writable data --mount "$PWD/cache:$PWD/data" \
      --fault open:delay=1ms:when=1 -- sh -c 'echo x >>data/index'
    assert_equal "$(cat data/index)" x
    rm data/index
  }
  each holds bwrap no-overlays
}

moves_nothing_out() {
  local move
  user mkdir -p runs/last/old
  for move in 'runs older' 'runs/last runs/older' 'runs/last/old .'; do
    run -2 user "${RUN[@]}" --writable runs/last -- sh -c "mv $move"
    assert_output --partial "was stopped before it moved $PWD/${move% *} to"
    assert [ -d runs/last/old ]
  done
  run -0 user "${RUN[@]}" --writable runs/last -- sh -ec 'cd runs; touch a; mv a b; mv b last; mv last/b last/c'
  rm runs/last/c
  ln -sfn runs/last link
  run -2 user "${RUN[@]}" --writable link -- sh -c 'rm link; mkdir link'
  assert_output --partial "made $PWD/link anew"
}

@test "a script is stopped before it moves anything out of --writable, and told if it replaces one" {
  each moves_nothing_out bwrap no-overlays none
}

@test "docker: the same for moves" {
  needs_docker
  each moves_nothing_out docker
}

@test "folders keep their times, even above damage" {
  mkdir -p data/{a,b,c} && echo 0123456789 >data/a/file
  touch -d 2001-01-01 data/{a,b,c} data .
  dated() {
    local damage=(--data data --damage truncate)
    [[ $ROUTE != none ]] || damage=()
    run user "${RUN[@]}" "${damage[@]}" -- sh -c 'stat -c %y . data data/* | cut -c -4 | xargs'
    assert_line "2001 2001 2001 2001 2001"
  }
  each dated bwrap no-overlays none
}

@test "an ordinary user writes in a folder of another of their groups, and meets the damage there" {
  ((EUID == 0)) || missing "needs root, to give files away"
  make_project
  echo 0123456789 >data/a
  chown -hR 65534:100 "$BOX"
  chown -R 0 runs && chmod -R g+w runs
  chown 65534:65534 out/last/model.pt
  chown 0 best.pt && touch -d 2001-01-01 runs/a
  local route
  for route in bwrap bwrap-0.6; do
    run setpriv --reuid 65534 --regid 65534 --groups 100 env -u XDG_CACHE_HOME HOME="$BOX/home" \
      TMPDIR="$BOX/temp" PATH="$KIT/$route:$KIT/bin:/usr/bin:/bin" \
      loaderlab run --backend bwrap --data data --damage truncate:path=a -- sh -ec '
        echo x >>train.log; echo x >runs/a/b/new; echo x >>out/last/model.pt; mv out/last out/previous
        mv latest.pt link; mv best.pt theirs.pt; [ ! -w theirs.pt ]; stat -c %y runs/a | grep -q ^2001
        echo x >>~/.cache/hub/x/old; grep -q 9 data/a || echo damaged'
    assert_line damaged
  done
}

reaches_no_socket() {
  local places=("$OUTSIDE" "$BOX/home" "$BOX/temp" "$PWD" "$BOX/kept") more=()
  [[ $ROUTE == none* ]] || more=(--mount "$OUTSIDE")
  [[ $ROUTE != docker-without-landlock ]] || more+=("--docker-arg=--security-opt=seccomp=$BOX/profile")
  run user python3 "$KIT/bin/sockets.py" host "${places[@]}" -- \
    "${RUN[@]}" "${more[@]}" --writable "$BOX/kept" -- python3 "$KIT/bin/sockets.py" trial "${places[@]}"
  assert_line "its own work: [1]"
  assert_line "reached: []"
}

@test "a trial reaches no Unix socket of the host, and all of its own" {
  OUTSIDE=$(mktemp -d /dev/shm/loaderlab-test-XXXXXX)
  mkdir ../kept
  each reaches_no_socket {bwrap,none}{,-without-landlock} no-overlays
}

@test "a signal does not undo a script's connect while the guard looks at it" {
  run -0 no_landlock loaderlab run --watch none -- python3 "$ROOT/faults/tests/signalled_sockets.py"
}

@test "docker: a trial reaches no Unix socket of the host" {
  needs_docker
  OUTSIDE=$(mktemp -d /var/tmp/loaderlab-test-XXXXXX)
  mkdir ../kept
  echo '{"defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO"}]}' >../profile
  each reaches_no_socket docker{,-without-landlock}
}

@test "docker: a trial starts anew if something that it mounts goes as its container is made" {
  needs_docker
  truncate -s 1G ../temp/passing
  mkdir ../racing
  # Docker's own command then waits for the container's removal, which nothing brings about.
  cat >../racing/docker <<END
#!/usr/bin/env bash
docker() { $KIT/docker-without-overlays/docker "\$@"; }
[[ \$1 == run && \$* == *temp/passing* ]] || { docker "\$@"; exit; }
id=\$(docker create "\${@:2}") && rm $BOX/temp/passing
while docker inspect "\$id" >/dev/null; do sleep 0.1; done
exit 125
END
  chmod +x ../racing/docker
  PATH=$BOX/racing:$PATH TMPDIR=$BOX/temp run -0 loaderlab run --backend docker -- true
  assert [ ! -e ../temp/passing ]
}

@test "without overlays, other trials' files and those that a user cannot open are not mounted" {
  ((EUID == 0)) || missing "needs root, to give files away"
  mkdir ../temp/{shut,loaderlab-view-other} && truncate -s 1G ../temp/{shut,loaderlab-view-other}/large
  chown -R 65534:65534 "$BOX" && chown 0 ../temp/shut && chmod 700 ../temp/shut
  WHO=guest ROUTE=no-overlays
  run -0 user loaderlab run --backend bwrap -- sh -c 'ls "$TMPDIR"; ls "$TMPDIR/shut"
    ! grep "$TMPDIR/[sl][^ /]* " /proc/self/mounts'
  assert_line --index 0 shut
  assert_line --index 1 --partial "Permission denied"
}

@test "none: files are safe from a write by their absolute path, unless --writable allows it" {
  needs_landlock
  mkdir out && echo real | tee best.pt ../home/model >../beside
  guarded() {
    run user "${RUN[@]}" --writable out -- sh -c 'for file; do echo junk >"$file"; rm "$file"; done
      echo kept >out/new' - "$PWD/best.pt" "$BOX/home/model" "$BOX/beside"
    assert_equal "$(cat best.pt ../home/model ../beside out/new | xargs)" "real real real kept"
    rm out/new
  }
  each guarded none
}

@test "none: samples that are named by absolute paths are those of the control" {
  make_linked_data
  named() {
    run user "${RUN[@]}" --check --fault "open:delay=1ms:path=$PWD/data/plain/3.bin" -- \
      sh -c "cat data/plain/3.bin; $LISTER"
    assert_success
    assert_line --partial "18 delivered"
  }
  each named none
}

@test "none: a trial starts at the resolved path of its control" {
  run -0 loaderlab run --backend none --check -- \
    sh -c 'printf "sample\ts\t%s\t1\n" "$(pwd -P | cksum)" >>"$LOADERLAB_LEDGER"'
  assert_output --partial "by their digests"
}

@test "none: a directory that is too large to copy is read-only, or without Landlock refused" {
  needs_landlock
  echo real >best.pt
  truncate -s 16M shard-{1..40}
  WHO=self ROUTE=none
  run user loaderlab run --backend none -- sh -c 'ls | wc -l; echo junk >best.pt'
  assert_line 41
  assert_output --partial "Permission denied"
  run -77 user no_landlock loaderlab run --backend none -- sh -c 'echo junk >best.pt'
  assert_output --partial "is too large to copy"
  assert_equal "$(cat best.pt)" real
  mv shard-* ../home
  run -77 user no_landlock loaderlab run --backend none --fault read:flip -- true
  assert_output --partial "what flip spoils could stay in a cache"
}

is_empty() {
  [[ -z $(ls -A "$1") ]]
}

leaves_nothing() {
  user setsid sh -c 'echo $$ >out/pid; exec "$@"' - env SECRET=marker "${RUN[@]}" --writable out -- \
    sh -c 'cp ~/.netrc copy; mkdir -m 0 shut; : >out/up; exec sleep 600' >/dev/null 2>&1 &
  eventually test -e out/up
  run ! grep -rs SECRET=marker ../temp --include=plan
  kill -KILL -- "-$(cat out/pid)"
  wait $! || true
  rm out/up
  if [[ $ROUTE == docker && ($WHO == guest || $EUID != 0) ]]; then
    # The engine's own work directories are root's.
    holds_no_secret() { ! grep -rqs password ../temp; }
    eventually holds_no_secret
  else
    eventually is_empty ../temp
  fi
}

@test "SIGKILL of its whole process group leaves nothing in TMPDIR" {
  mkdir out && echo password >../home/.netrc
  each leaves_nothing bwrap no-overlays none
}

@test "docker: the same for SIGKILL" {
  needs_docker
  mkdir out && echo password >../home/.netrc
  each leaves_nothing docker-without-overlays docker
}
