# Readers share one file offset, so a sound file reads as another record or as garbage.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

interleave() {
  requires recordio local-data
  trial --fault "read:interleave:path=$FILES:when=2"
  twin shared-file-offset
  accept ok error
}

@test "threads read one record file" {
  requires worker-threads
  interleave
}

@test "forked workers read one record file" {
  requires fork-workers
  interleave
}
