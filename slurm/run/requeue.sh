# Sending the job back to the queue, or ending it.

MOST_IDLE_ALLOCATIONS=3 # in a row, each cut short before a commit

# Slurm empties the log of a requeued job that was not submitted with --open-mode=append.
log=$(readlink /proc/$$/fd/1)
keep_log() { [[ ${SLURM_OPEN_MODE-} == a || ! -f $log ]] || cp "$log" "$log.earlier"; }

restore_log() {
    [[ $restarts != 0 && -f $log.earlier ]] || return 0
    cmp -s -n "$(wc -c <"$log.earlier")" "$log.earlier" "$log" || cat "$log.earlier"
    rm "$log.earlier"
}

# How many allocations in a row, with this one, have been cut short before a commit. A preemption
# is not the program's fault. With no shelf, only a run that did not ask to go on is known as idle.
idle_allocations() {
    if [[ $has_progressed ]] || { [[ $has_asked ]] && ! has_shelves; }; then
        echo 0
    else
        [[ $(field PreemptTime) =~ ^[0-9]+$ ]] && echo "$idle_before" || echo $((idle_before + 1))
    fi
}

# Prints why the job must not be requeued, if there is a reason.
objection() {
    if ((restarts >= max_restarts)); then
        echo "giving up after $restarts restarts; see --max-restarts"
    elif [[ $has_asked && -z $has_progressed ]] && has_shelves; then
        echo "giving up: this run added no generation to ${!generation_was[*]}"
    elif (($(idle_allocations) > MOST_IDLE_ALLOCATIONS)); then
        echo "giving up: $(idle_allocations) allocations in a row ended before a commit"
    fi
}

hand_over() {
    local idle
    idle=$(idle_allocations)
    if ((idle > 0)); then echo "$idle" >"$idle_file"; else rm -f "$idle_file"; fi
    keep_log
}

# Ends the job, even one that is back in the queue already.
end_for_good() {
    rm -f "$idle_file" "$log.earlier"
    if is_requeued; then scancel "$(this_job)"; fi
    quit "$@"
}

# Slurm ignores a cancel while a job is ending, and may kill this script before the ranks have
# stopped. So such a job goes back to the queue at once, where a cancel does hold.
# shellcheck disable=SC2317 # a trap calls it
requeue_if_cut_short() {
    [[ -z $has_requeued ]] && read_record && was_cut_short || return 0
    look_at_shelves
    [[ -z $ending && -z $(objection) ]] || return 0
    say "requeueing"
    scontrol requeue "$(this_job)" && has_requeued=1
    hand_over
}

# A requeue that timed out may have been carried out, and a cancel may come before the next try.
requeue() {
    local pause reason only_if
    for pause in 0 0 1 2 last; do
        sleep ${pause/last/0}
        read_record || [[ $has_requeued ]] ||
            quit $RESUME "cannot reach Slurm with scontrol; submit the job again"
        if is_requeued && [[ -z $has_requeued ]]; then
            say "Slurm has requeued the job"
            hand_over
            exit $RESUME
        fi
        [[ -z $record ]] || is_running || was_cut_short || is_requeued ||
            end_for_good 1 "not requeueing: the job was cancelled"
        reason=$(objection)
        [[ -z $reason ]] || end_for_good 1 "$reason"
        if is_requeued || [[ -z $record ]]; then
            hand_over
            exit $RESUME
        fi
        [[ $pause != last ]] || break
        # With Incomplete, Slurm leaves a job alone that has been cancelled since the record.
        is_running && only_if=(Incomplete) || only_if=()
        say "requeueing"
        scontrol requeue "${only_if[@]}" "$(this_job)" && has_requeued=1
    done
    quit $RESUME "cannot requeue; submit the job again, with --requeue"
}
