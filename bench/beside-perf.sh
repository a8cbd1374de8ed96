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

# A virtual machine's cores differ in speed, and processes that take turns would get one each.
taskset --cpu-list --pid "$(cut -d' ' -f39 /proc/$$/stat)" $$ >/dev/null

status=0

# measure PEER NAME GOAL [NAME GOAL]...
# Prints a row of the table for each. They take turns, so that all meet the machine's slow spells.
measure() {
  local names=("$1") goals=('') samples=() start round i times median baseline
  for ((i = 2; i < $#; i += 2)); do
    names+=("${*:i:1}") goals+=("${*:i+1:1}")
  done
  for ((round = 0; round < runs; ++round)); do
    for i in "${!names[@]}"; do
      start=${EPOCHREALTIME/./}
      run "${names[i]}" >/dev/null
      samples[i]+=$((${EPOCHREALTIME/./} - start))$'\n' # Microseconds.
    done
  done
  for i in "${!names[@]}"; do
    mapfile -t times < <(printf %s "${samples[i]}" | sort -n)
    median=${times[runs / 2]}
    printf '%-48s %9.1f %9.1f %9.1f' "${names[i]}" "${median}e-3" "${times[0]}e-3" "${times[-1]}e-3"
    if ((i == 0)); then
      baseline=$median
    else
      printf ' %8.1fx %4dx' "$((100 * baseline / median))e-2" "${goals[i]}"
      ((baseline >= goals[i] * median)) || { printf ' MISSED'; status=1; }
    fi
    echo
  done
}

describe_machine() {
  echo "$(perf --version);$(grep -m1 '^model name' /proc/cpuinfo | cut -d: -f2); runs: $runs"
}

print_heading() {
  printf '%-48s %9s %9s %9s %9s %5s\n' milliseconds median least most speed-up goal
}
