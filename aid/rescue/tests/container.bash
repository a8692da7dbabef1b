# For the tests and bench/rescue-*: a framework in a real container, as a user who is not root.
# The caller sets ROOT, and has the loaderlab command on PATH.

ENVS=${LOADERLAB_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/loaderlab/envs}

# in_container ENVIRONMENT plain|rescue [OPTION...] -- ARGUMENT...
# Runs the environment's Python, which is mounted where any user can reach it, as /rescue/programs is.
in_container() {
  local environment=$1 how=$2 options=() command=()
  shift 2
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  shift
  if ((EUID == 0)); then
    # shellcheck disable=SC2016 # the container's shell expands them
    command=(sh -c 'chmod a+w "$LOADERLAB_LEDGER" && exec "$@"' sh
      setpriv --reuid 65534 --regid 65534 --clear-groups)
  fi
  [[ $how == plain ]] || command+=(/rescue/kit/bin/loaderlab rescue --)
  loaderlab run --backend docker --mount "$ENVS/$environment:/rescue/env" \
    --mount "$ROOT/aid/rescue/tests:/rescue/programs" --mount "$ROOT/python:/rescue/python" \
    --mount "$(dirname "$(command -v loaderlab)")/../first-aid:/rescue/kit" \
    --docker-arg --tmpfs=/rescue/tmp --env TMPDIR=/rescue/tmp \
    --env HOME=/rescue/tmp --env PYTHONPATH=/rescue/python/inject:/rescue/python \
    --env LOADERLAB_WATCH=torch --stall 60s "${options[@]}" -- "${command[@]}" /rescue/env/bin/python "$@"
}
