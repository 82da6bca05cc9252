# The command line and the settings.

usage() {
    cat <<'TEXT'
usage: stowage-run [OPTION...] [--] PROGRAM [ARGUMENT...]

Launches PROGRAM on the job's tasks. After a failure it launches it again, on the hosts that are
left, while the runs make progress. It passes USR1, USR2 and TERM on to the ranks, and requeues
the job after those or if PROGRAM exits with 75. End a batch script with `exec stowage-run ...`.

  --launcher srun|mpirun  default: $STOW_LAUNCHER, or srun in a job and mpirun outside
  --with WORD             a word for the launcher, such as --with --cpu-bind=cores; may be repeated
  --signal NAME           the one that the launcher passes on; default: USR2, or USR1 for MPICH's
  --shelf DIR             where to look for progress; default: PROGRAM's --shelf, and those of
                          the jobs that it creates
  --max-restarts N        requeue at most so often; default: $STOW_MAX_RESTARTS, or 100
  --max-relaunches N      launch again at most so often in one allocation; default:
                          $STOW_MAX_RELAUNCHES, or 100

The exit status is PROGRAM's, but 75 after a requeue, 1 after a cancel or after giving up on
requeues, and 2 for bad usage.
TEXT
}

# As the library does: without the blanks and the pair of quotes around it.
trimmed() {
    local text=$1 quoted="^[[:space:]]*(\"(.*)\"|'(.*)')[[:space:]]*\$"
    [[ ! $text =~ $quoted ]] || text=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
    [[ ! $text =~ [^[:space:]](.*[^[:space:]])? ]] || printf %s "${BASH_REMATCH[0]}"
}

job=${SLURM_JOB_ID-} restarts=${SLURM_RESTART_COUNT:-0}
launcher=$(trimmed "${STOW_LAUNCHER-}") max_restarts=$(trimmed "${STOW_MAX_RESTARTS-}")
max_relaunches=$(trimmed "${STOW_MAX_RELAUNCHES-}")
launcher=${launcher:-${job:+srun}} max_restarts=${max_restarts:-100}
max_relaunches=${max_relaunches:-100} shelf='' signal='' with=()
while [[ ${1-} == -* && $1 != -- ]]; do
    [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
    case $1 in
    -h | --help) usage && exit ;;
    --launcher) launcher=$(trimmed "${2-}") ;;
    --with) with+=("${2-}") ;;
    --signal) signal=$(trimmed "${2-}") ;;
    --shelf) shelf=${2-} ;;
    --max-restarts) max_restarts=$(trimmed "${2-}") ;;
    --max-relaunches) max_relaunches=$(trimmed "${2-}") ;;
    *) quit 2 "$1 is not an option (see --help)" ;;
    esac
    shift 2 || quit 2 "$1 needs a value"
done
[[ ${1-} != -- ]] || shift
(($# > 0)) || quit 2 "no program was given (see --help)"
[[ $max_restarts =~ ^[0-9]{1,9}$ ]] || quit 2 "'$max_restarts' is not a number of restarts"
[[ $max_relaunches =~ ^[0-9]{1,9}$ ]] || quit 2 "'$max_relaunches' is not a number of relaunches"
[[ ${signal^^} =~ ^((SIG)?(USR1|USR2|TERM))?$ ]] || quit 2 "'$signal' is not USR1, USR2 or TERM"
max_restarts=$((10#$max_restarts)) max_relaunches=$((10#$max_relaunches))
launcher=${launcher:-mpirun} program=("$@")
[[ ! ${launcher,,} =~ ^(srun|mpirun|mpiexec)$ ]] || launcher=${launcher,,}

if [[ -z $shelf ]]; then
    previous=
    for word; do
        [[ $previous != --shelf ]] || shelf=$word
        [[ $word != --shelf=* ]] || shelf=${word#*=}
        previous=$word
    done
fi
