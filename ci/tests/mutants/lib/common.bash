# What the bash loaders share: the photos, their digests, and the ledger.
set -eu
export LC_ALL=C

die() {
  echo "$0: $*" >&2
  exit 1
}

MODE=${1:-}
[[ $MODE == sound || $MODE == broken ]] || die "give one argument: sound or broken"

broken() { [[ $MODE == broken ]]; }

# In order of file name, neighbours belong to different classes.
mapfile -t PHOTOS < <(printf '%s\n' photos/*/*.jpg | sort -t / -k 3)

# shuffle SEED
shuffle() {
  local i j swap
  RANDOM=$1
  for ((i = ${#PHOTOS[@]} - 1; i > 0; i--)); do
    j=$((RANDOM % (i + 1)))
    swap=${PHOTOS[i]} PHOTOS[i]=${PHOTOS[j]} PHOTOS[j]=$swap
  done
}

# Fills SUM with the digest of every photo, using one process.
declare -A SUM
sum_photos() {
  local sums sum path
  sums=$(md5sum "${PHOTOS[@]}") || die "cannot read the photos"
  while read -r sum path; do SUM[$path]=$sum; done <<<"$sums"
}

has_header() {
  local start
  IFS= read -r -d '' -n 2 start <"$1" || die "cannot read $1"
  [[ $start == $'\xff\xd8' ]]
}

# Lists the photos that have no end marker, for is_cut.
find_cut() {
  CUT=$(grep -aLF $'\xff\xd9' "${PHOTOS[@]}") || (($? == 1)) || die "cannot read the photos"
}

is_cut() { [[ $CUT == *"$1"* ]]; }

# nap SECONDS: sleeps with no child process, so that a loader's only children are its workers.
exec {NEVER}<> <(:)
nap() { read -r -t "$1" -u "$NEVER" || true; }

# ledger KIND [FIELD]...
ledger() {
  local IFS=$'\t'
  local fields=("$1" train@0 "${@:2}")
  echo "${fields[*]}" >>"${LOADERLAB_LEDGER:-/dev/null}"
}

begin_epoch() {
  FILLED=0
  ledger begin $$
  ledger wait
}

end_batch() {
  FILLED=0
  ledger batch
  nap 0.003
  ledger wait
}

# deliver PATH [DIGEST [LABEL]]: every eighth sample completes a batch.
deliver() {
  ledger sample "$1" "${3:-${1:13:3}}:${2:-${SUM[$1]}}"
  ((++FILLED < 8)) || end_batch
}

end_epoch() {
  ((FILLED == 0)) || end_batch
  ledger epoch
}
