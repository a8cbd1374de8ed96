# shellcheck shell=bash disable=SC2034
# What the benchmarks beside perf share. Each defines `usage` before it sources this, which takes
# the options --bin and --runs off its arguments, and defines `run NAME` before it calls `measure`.

die() {
  echo "$0: $*" >&2
  exit 2
}

bin='' runs=3
while [[ ${1-} == -* ]]; do
  case $1 in
    -h | --help) usage; exit ;;
    --bin) bin=${2:?--bin needs a directory}/ ;;
    --runs) runs=${2:?--runs needs a number} ;;
    *) die "unknown option $1; see --help" ;;
  esac
  shift 2
done
[[ $runs =~ ^[1-9][0-9]*$ ]] || die "--runs: $runs is not a positive number"

status=0

# measure NAME [BASELINE GOAL]
# Prints a row of the table, and leaves the median in `median`. Times are in microseconds.
measure() {
  local times=() start i
  for ((i = 0; i < runs; ++i)); do
    start=${EPOCHREALTIME/./}
    run "$1" >/dev/null
    times+=($((${EPOCHREALTIME/./} - start)))
  done
  mapfile -t times < <(printf '%s\n' "${times[@]}" | sort -n)
  median=${times[runs / 2]}
  printf '%-48s %9.1f %9.1f %9.1f' "$1" "${median}e-3" "${times[0]}e-3" "${times[-1]}e-3"
  if (($# > 1)); then
    printf ' %8.1fx %4dx' "$((100 * $2 / median))e-2" "$3"
    (($2 >= $3 * median)) || { printf ' MISSED'; status=1; }
  fi
  echo
}

describe_machine() {
  echo "$(perf --version);$(grep -m1 '^model name' /proc/cpuinfo | cut -d: -f2); runs: $runs"
}

print_heading() {
  printf '%-48s %9s %9s %9s %9s %5s\n' milliseconds median least most speed-up goal
}
