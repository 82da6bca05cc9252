# One run: starting it, passing signals on, and ending it after a rank has failed.

PATIENCE=10 # seconds for the other ranks after one has failed, and then for srun
SILENCE=10 SLURMS_OWN_PATIENCE=300
child='' placement=()

prepare_srun() {
    # A rank that exits with 0 or 75 must not get the others killed, as --wait would do. Slurm
    # 22.05 keeps a job's --cpus-per-task from srun, and 23.11 no longer reads SRUN_CPUS_PER_TASK.
    local width=${SRUN_CPUS_PER_TASK:-${SLURM_CPUS_PER_TASK-}}
    [[ -z $width ]] || with=("--cpus-per-task=$width" "${with[@]}")
    with=(--kill-on-bad-exit=0 "--wait=${SLURM_WAIT:-0}" "${with[@]}")
    if [[ -z ${SLURM_MPI_TYPE-} &&
        $(scontrol show config 2>&1) =~ MpiDefault\ +=\ (none|\(null\)) &&
        $(srun --mpi=list 2>&1) == *pmix* ]]; then
        export SLURM_MPI_TYPE=pmix
    fi
}

# Debian's Open MPI swallows USR1. Hydra, the launcher of MPICH and its kin, dies of USR2.
forwarded_signal() {
    local version=''
    [[ ! ${launcher##*/} =~ ^mpi(run|exec) ]] || version=$("$launcher" --version 2>&1 </dev/null)
    [[ $version =~ HYDRA|Intel\(R\) ]] && echo USR1 || echo USR2
}

# For the two watchers, whose input closes when the run ends: does it outlast so many seconds?
run_outlasts() { read -r -d '' -t "$1" || (($? > 128)); }

# Reads what srun says of failures. The other ranks would wait for a dead one for ever.
await_failure() {
    local line
    while read -r line; do
        [[ $line != *"exit code $RESUME" ]] || continue
        while run_outlasts $PATIENCE; do kill -ALRM $$; done
        return
    done
}

relay_errors() {
    local failure='srun: error: ([^ ]+: tasks? [0-9][^ ]*: |Node failure|.*io error with slurm)'
    trap '' INT USR1 USR2 TERM
    tee >(grep -aoE --line-buffered "$failure.*" | await_failure) >&2
}

# The ranks also wait for a dead host, and the launcher may say nothing until Slurm has noticed.
# So the hosts are probed when the job's heartbeat stops. That may be only a long step or commit,
# and then the next silence must be twice as long.
watch_heartbeat() {
    local beat last='' since=$SECONDS longest=$SILENCE
    trap '' INT USR1 USR2 TERM
    while ((longest < SLURMS_OWN_PATIENCE)) && run_outlasts 2; do
        beat=$(fingerprint "$notes")
        [[ -s $notes && $beat == "$last" ]] || last=$beat since=$SECONDS
        ((SECONDS - since >= longest)) || continue
        longest=$((2 * longest))
        list_hosts
        if probe "${hosts[@]}" || ! can_probe; then continue; fi
        [[ $(fingerprint "$notes") == "$last" ]] || continue
        run_outlasts 0.01 || return
        say "the run is silent, and a host does not answer"
        while kill -ALRM $$ && run_outlasts $PATIENCE; do :; done
        return
    done
}

# shellcheck disable=SC2317 # a trap calls it
on_signal() {
    is_signalled=1 was_woken=1
    [[ $child ]] || return 0
    kill "-$signal" "$child" 2>/dev/null
    [[ $1 == TERM ]] || return 0
    trap '' TERM # Slurm answers a requeue with another, which must not kill scontrol or cp
    requeue_if_cut_short
    trap 'on_signal TERM' TERM
}

# On TERM srun kills its tasks, but then waits for those of a dead host.
# shellcheck disable=SC2317
on_alarm() {
    was_woken=1
    [[ $child ]] || return 0
    kill "-$next_blow" "$child" 2>/dev/null
    next_blow=KILL
}

launch() {
    local errors relay='' watcher=''
    next_blow=TERM
    if [[ ${launcher##*/} == srun ]]; then
        exec {errors}> >(relay_errors)
        relay=$!
    else
        exec {errors}>&2
    fi
    # A TERM to this script's process group must miss the launcher, which would kill the ranks.
    ${job:+setsid} "$launcher" "${with[@]}" "${placement[@]}" "${program[@]}" \
        <&0 2>&$errors {errors}>&- &
    child=$!
    exec {errors}>&-
    if [[ $job ]] && ((${SLURM_JOB_NUM_NODES:-1} > 1 && max_relaunches > 0)); then
        exec {watcher}> >(watch_heartbeat)
    fi
    [[ -z $is_signalled ]] || kill "-$signal" $child
    # A signal ends a wait early, and then the child still has its status to give.
    while was_woken='' && { wait $child 2>/dev/null; status=$?; } && [[ $was_woken ]]; do :; done
    child=''
    [[ -z $watcher ]] || exec {watcher}>&-
    [[ -z $relay ]] || wait $relay
    [[ $status != "$RESUME" ]] || has_asked=1
    # Ranks may get a signal, and this script not, before they have a job to catch it.
    ((status > 128)) && [[ $next_blow == TERM ]] || return 0
    [[ ! $(kill -l $status 2>&1) =~ ^(USR1|USR2|TERM)$ ]] || is_signalled=1
}
