# Sourced by the scripts of ci/: where things are, and how they complain.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
LOADERLAB_BUILD=$(realpath -m "${LOADERLAB_BUILD:-$ROOT/build}")
LOADERLAB_ENVS=$(realpath -m "${LOADERLAB_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/loaderlab/envs}")
export LOADERLAB_BUILD LOADERLAB_ENVS
SCRIPT=$(realpath -s --relative-to "$ROOT" -- "$0")

say() {
  printf '%s: %s\n' "$SCRIPT" "$*" >&2
}

# die STATUS MESSAGE
die() {
  say "${@:2}"
  exit "$1"
}

# Prints the comment that opens the script, and exits, if the first argument asks for help.
serve_help() {
  if [[ ${1:-} == --help || ${1:-} == -h ]]; then
    sed -n '1d; /^#/!q; s/^# \?//p' "$0"
    exit 0
  fi
}

# sources FIND-TEST...: the project's own files that match, relative to its root. It works
# without git, as in an unpacked release.
sources() {
  (cd "$ROOT" && find . -mindepth 1 \
    -type d \( -name '.*' ! -name .ci -o -name __pycache__ \
    -o -exec test -e '{}/CMakeCache.txt' -o -e '{}/pyvenv.cfg' -o -d '{}/records' \; \) -prune \
    -o -type f \( "$@" \) -printf '%P\n' | LC_ALL=C sort)
}

# to_verdicts SUBCOMMAND ARGUMENT...: runs loaderlab for its records, whatever their verdicts are.
# Ends the script if loaderlab complained instead of printing them.
to_verdicts() {
  local printed status=0
  printed=$("$LOADERLAB_BUILD/bin/loaderlab" "$@") || status=$?
  [[ -n $printed && $status =~ ^(0|1|3|77)$ ]] || exit "$status"
}

# verdicts DIR...: a line for each record, with its name and verdict; sorted, tab-separated.
verdicts() {
  find "${@/%//records}" -name '*.json' -exec jq -r '[.name, .verdict] | @tsv' {} + | LC_ALL=C sort
}
