# The datasets of a suite. They outlast it, since replay lines name them (lab/suite/workspace.h).

# commonest_suffix PATH: "jpg" for a folder of JPEGs, judged by its first thousand files.
commonest_suffix() {
  { find -L "$1" -type f -name '*.*' ! -name '.*' ! -name '*.idx' -printf '%f\n' 2>/dev/null || :; } |
    head -n 1000 | sed -n 's/.*\.\([[:alnum:]]*\)$/\1/p' | sort | uniq -c | sort -k1,1nr -k2 |
    sed -En '1s/^ *[0-9]+ //p'
}

# publish DRAFT PLACE: the first to finish wins, since scenarios and shards run side by side.
publish() {
  mkdir -p "${2%/*}"
  local near=$2.$BASHPID.partial
  mv "$1" "$near"
  mv -T "$near" "$2" 2>/dev/null || rm -rf "$near"
}

# make_dataset FORMAT PLACE
make_dataset() {
  local options=(--size 128x96)
  [[ ! -d $2 ]] || return 0
  case $1 in
  jsonl | jsonl-gz | tfrecord) options=() ;;
  # Whatever reads these has the library that writes them.
  parquet | arrow | arrow-file) options=(${SUBJECT_PYTHON:+--python "$SUBJECT_PYTHON"}) ;;
  esac
  "$LOADERLAB" data make "$TMPDIR/draft.$BASHPID" --format "$1" --count "$LOADERLAB_SUITE_SAMPLES" \
    "${options[@]}" --seed "$LOADERLAB_SUITE_SEED" >/dev/null
  publish "$TMPDIR/draft.$BASHPID" "$2"
}
