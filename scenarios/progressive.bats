# A progressive JPEG ends too soon. Decoders read these by other code than ordinary files, and a cut
# in the last scan leaves a picture that is only slightly wrong.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

# lib/progressive.jpg is a photo of `loaderlab data make`, after `jpegtran -progressive`.
use_progressive_files() {
  local i
  [[ -z ${SUBJECT_DATA:-} ]] || does_not_apply "$LOADERLAB_SUITE_SUBJECT reads only its own data"
  data_directory=$LOADERLAB_SUITE_DATASETS/progressive
  [[ ! -d $data_directory ]] || return 0
  mkdir -p "$BATS_TEST_TMPDIR/progressive/photos"
  for ((i = 0; i < 32; i++)); do
    cp "${LOADERLAB_SCENARIO_LIB%/*}/progressive.jpg" "$BATS_TEST_TMPDIR/progressive/photos/$i.jpg"
  done
  publish "$BATS_TEST_TMPDIR/progressive" "$data_directory"
}

@test "cut in the last scan" {
  requires folder
  trial --damage 'cut-tail:path=*.jpg'
  promise checks-jpegs error
  promise explains-errors --says '\.jpg'
  use_progressive_files
  accept ok skipped error
}
