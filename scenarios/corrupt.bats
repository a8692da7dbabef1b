# Images, record files or archives are damaged in other ways than a cut JPEG.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

@test "an image begins with zeros" {
  requires image-files
  trial --damage "zero=512:at=0:path=$FILES"
  promise explains-errors error --says "\\Q${FILES##*\*}"
  accept skipped error
}

@test "most images are bad, and may be skipped" {
  requires data folder skips-bad
  trial --damage "truncate=100:fraction=80%:path=$FILES"
  accept skipped error
}

@test "a data file is cut" {
  requires data framed-files
  trial --damage "tear:path=$FILES"
  accept skipped error
}

@test "a record file is cut" {
  requires recordio
  trial --damage "truncate=60%:path=$FILES"
  promise explains-errors error --says '\.rec'
  accept skipped error
}

@test "a record file has a hole, and records may be skipped" {
  requires recordio
  prefers skips-bad
  trial --damage "zero=4k:at=0:path=$FILES"
  accept skipped error
}

@test "a record file's index is cut" {
  requires recordio
  trial --damage 'truncate=50%:path=*.idx'
  accept ok error
}

@test "a tar shard is cut" {
  requires webdataset
  trial --damage "truncate=60%:path=$FILES"
  promise explains-errors error --says '\.tar'
  accept skipped error
}

@test "a tar shard has a hole that looks like its end" {
  requires webdataset
  trial --damage "zero=32k:at=50%:path=$FILES"
  accept skipped error
}
