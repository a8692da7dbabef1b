# Storage fails, changes or slows down, as network file systems do.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

setup() {
  requires local-data
}

@test "one read fails with EIO" {
  requires read-calls
  trial --fault "read:error=EIO:path=$FILES:$MIDWAY"
  accept ok skipped error
}

@test "every read fails from mid-epoch on" {
  requires read-calls
  trial --fault "read:error=EIO:path=$FILES:$MIDWAY+"
  promise explains-errors error --says 'Input/output error' --says "\\Q${FILES##*\*}"
  accept skipped error
}

@test "a few files are unreadable, and may be skipped" {
  requires folder skips-bad
  trial --fault "open:error=EACCES:path=$FILES:prob=0.04"
  accept ok skipped error
}

@test "a handle goes stale" {
  requires read-calls
  prefers recordio
  trial --fault "read:error=ESTALE:path=$FILES:$MIDWAY"
  promise retries-reads ok
  accept ok skipped error
}

@test "reads are interrupted" {
  requires read-calls
  trial --fault "read:error=EINTR:path=$FILES:$SOON+7"
  promise retries-reads ok
  accept ok skipped error
}

@test "reads come back short" {
  requires read-calls
  trial --fault "read:short:path=$FILES:$SOON+7"
  promise retries-reads ok
  accept ok skipped error
}

@test "a class folder cannot be listed" {
  requires folder
  excludes flat-data "its data has no folders"
  trial --fault "open:error=EIO:path=$DATASET/*:when=1"
  accept ok error
}

@test "one file cannot be opened" {
  requires unedited
  trial --fault "open:error=EIO:path=$FILES:$MIDWAY"
  accept ok skipped error
}

@test "a file vanishes after the listing" {
  requires folder
  trial --fault "open:unlink:path=$FILES:$MIDWAY"
  promise explains-errors error --says 'No such file' --says "\\Q${FILES##*\*}"
  accept skipped error
}

@test "a file shrinks while it is open" {
  requires read-calls
  excludes plain-files "what is left of a file of this format may be a sound one"
  trial --fault "read:truncate:path=$FILES:$MIDWAY"
  races
  accept ok skipped error
}

@test "a record file shrinks in mid-epoch" {
  requires ledger recordio read-calls
  trial --fault "read:truncate:path=$FILES:after=batch2:when=1"
  promise explains-errors error --says '\.rec'
  accept ok skipped error
}

@test "every file is slow to open" {
  requires folder
  trial --fault "open:delay=2ms:path=$FILES"
  accept ok
}

@test "a few reads are very slow" {
  requires read-calls
  trial --fault "read:delay=300ms:path=$FILES:$MIDWAY+100"
  accept ok
}
