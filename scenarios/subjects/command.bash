# The user's own command: `loaderlab suite -- COMMAND...`. The suite runs it as it is, and finds its
# other features by trying it (lab/suite/describe.c).

# shellcheck source=scenarios/lib/data.bash
source "${LOADERLAB_SCENARIO_LIB%/*}/data.bash"

adapter_describe() {
  provides "${LOADERLAB_SUITE_FEATURES//,/ }"
  [[ -n $LOADERLAB_SUITE_DATA ]] || return 0
  SUBJECT_DATA=$(realpath -s -- "$LOADERLAB_SUITE_DATA")
  SUBJECT_DATA_SUFFIX=$(commonest_suffix "$SUBJECT_DATA")
  case $SUBJECT_DATA_SUFFIX in
  rec) provides recordio ;;
  tar) provides webdataset ;;
  *) provides folder ;;
  esac
}

adapter_command() {
  return 0
}
