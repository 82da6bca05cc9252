# Finding the hosts that are left, and making the launcher use only those.

PROBE_SECONDS=20
hosts=() has_lost_hosts=''
declare -A tasks_on=() cpus_on=()

joined() { local IFS=, && echo "$*"; }

# Gives each of the hosts its number from a list such as "4(x2),3".
spread() {
    local -n numbers=$1
    local item times at=0
    for item in ${2//,/ }; do
        [[ $item =~ \(x([0-9]+)\) ]] && times=${BASH_REMATCH[1]} || times=1
        for (( ; times > 0 && at < ${#hosts[@]}; times--, at++)); do
            # shellcheck disable=SC2004,SC2034 # it refers to the caller's table
            numbers[${hosts[at]}]=${item%%(*}
        done
    done
}

probe() {
    SLURM_OVERLAP=1 timeout -k 1 $PROBE_SECONDS srun --mpi=none --nodelist="$(joined "$@")" \
        --nodes=$# --ntasks=$# --ntasks-per-node=1 true </dev/null &>/dev/null
}

# If even this host does not answer, the fault is elsewhere.
can_probe() { probe "${SLURMD_NODENAME:-${hosts[0]}}"; }

list_hosts() {
    ((${#hosts[@]} == 0)) || return 0
    mapfile -t hosts < <(scontrol show hostnames "${SLURM_JOB_NODELIST-}")
    spread tasks_on "${SLURM_TASKS_PER_NODE-}"
    spread cpus_on "${SLURM_JOB_CPUS_PER_NODE-}"
}

# Slurm takes minutes to notice a dead host. One such host fails a whole step, so this halves.
answering() {
    if probe "$@"; then
        printf '%s\n' "$@"
    elif (($# > 1)); then
        answering "${@:1:$# / 2}" &
        answering "${@:$# / 2 + 1}"
    fi
}

# The launchers take their hosts from these variables, and srun also from its options.
use_hosts() {
    local host tasks=() cpus=() total=0 list
    local SLURM_NTASKS_PER_NODE=${SLURM_NTASKS_PER_NODE-}
    [[ ! " ${with[*]} " =~ \ --ntasks-per-node[=\ ]([0-9]+) ]] || SLURM_NTASKS_PER_NODE=${BASH_REMATCH[1]}
    for host in "${hosts[@]}"; do
        tasks+=("${SLURM_NTASKS_PER_NODE:-${tasks_on[$host]:-1}}") cpus+=("${cpus_on[$host]:-1}")
        total=$((total + tasks[-1]))
    done
    [[ ${SLURM_NTASKS-}${SLURM_NTASKS_PER_NODE-} || ${launcher##*/} != srun ]] || total=${#hosts[@]}
    list=$(joined "${hosts[@]}")
    export SLURM_JOB_NODELIST=$list SLURM_NODELIST=$list
    export SLURM_JOB_NUM_NODES=${#hosts[@]} SLURM_NNODES=${#hosts[@]}
    export SLURM_NTASKS=$total SLURM_NPROCS=$total
    SLURM_TASKS_PER_NODE=$(joined "${tasks[@]}") SLURM_JOB_CPUS_PER_NODE=$(joined "${cpus[@]}")
    export SLURM_TASKS_PER_NODE SLURM_JOB_CPUS_PER_NODE
    [[ ${launcher##*/} == srun ]] || return 0
    placement=("--nodelist=$list" "--nodes=${#hosts[@]}" "--ntasks=$total")
}

# Succeeds if hosts have gone since the last launch.
drop_dead_hosts() {
    local host kept=() lost=()
    local -A is_allocated=() is_alive=()
    [[ $record ]] || return 1
    list_hosts
    ((${#hosts[@]} > 1)) || return 1
    for host in $(scontrol show hostnames "$(field NodeList)"); do is_allocated[$host]=1; done
    for host in "${hosts[@]}"; do [[ -z ${is_allocated[$host]-} ]] || kept+=("$host"); done
    ((${#kept[@]} > 0)) && can_probe || return 1
    for host in $(answering "${kept[@]}"); do is_alive[$host]=1; done
    kept=()
    for host in "${hosts[@]}"; do
        if [[ ${is_alive[$host]-} ]]; then kept+=("$host"); else lost+=("$host"); fi
    done
    ((${#lost[@]} > 0 && ${#kept[@]} > 0)) && [[ -z $is_signalled ]] || return 1
    say "no answer from $(joined "${lost[@]}")"
    hosts=("${kept[@]}") has_lost_hosts=1
    use_hosts
}
