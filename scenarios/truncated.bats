# A JPEG ends too soon. libjpeg only warns, and fills the rest with grey.

load "$LOADERLAB_SCENARIO_LIB"

setup() {
  requires jpeg-files
}

# damaged_by KIND: `ok` can pass, since the judge has then seen the right pixels.
damaged_by() {
  trial --damage "$1:path=$FILES"
  promise checks-jpegs error
  promise explains-errors --says "\\Q${FILES##*\*}"
  accept ok skipped error
}

@test "cut in the header" {
  damaged_by cut-header
}

@test "cut in the scan" {
  damaged_by cut-scan
}

@test "cut below the crop" {
  damaged_by cut-tail
}

@test "cut, with an end marker appended" {
  damaged_by cut-eoi
}

@test "empty" {
  damaged_by empty
}

@test "cut in the scan, and decoded by OpenCV" {
  requires opencv-decoder
  damaged_by cut-scan
}

@test "several are cut, and bad samples may be skipped" {
  requires skips-bad
  trial --damage "cut-scan:count=3:path=$FILES" --damage "cut-eoi:count=2:path=$FILES"
  promise checks-jpegs skipped
  accept skipped error
}
