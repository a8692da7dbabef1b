# The main process is killed outright. Its workers and its shared memory must go with it.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

kill_it() {
  requires ledger
  trial --fault batch:signal=KILL:who=main:when=3
  accept killed
}

@test "it is killed in mid-epoch" {
  kill_it
}

@test "it is killed, and its workers were spawned" {
  requires spawn-workers
  kill_it
}

@test "it is killed, and its workers came from a fork server" {
  requires fork-server
  kill_it
}

@test "it is killed while it has named objects" {
  requires named-shm
  kill_it
}

@test "the whole job is killed while it has named objects" {
  requires ledger named-shm
  trial --fault batch:signal=KILL:who=all:when=3
  accept killed
}

@test "it is killed while it starts its workers" {
  requires worker-processes
  trial --fault "fork:signal=KILL:who=main:when=2$ONCE_BEGUN"
  races
  accept killed
}
