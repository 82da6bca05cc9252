# Slurm's record of the job.

# Times are in seconds since 1970. A busy controller gets more tries. The number of an array's last
# job also stands for the whole array, so there may be other records.
read_record() {
    local try records
    record=
    [[ $job ]] && command -v scontrol >/dev/null || return 1
    for try in 1 2 3; do
        if records=$(SLURM_TIME_FORMAT=%s scontrol --oneliner show job "$job"); then
            while read -r record; do [[ $record != "JobId=$job "* ]] || return 0; done <<<"$records"
        fi
        sleep $try
    done
    false
}

field() { [[ $record =~ [[:space:]]$1=([^[:space:]]*) ]] && echo "${BASH_REMATCH[1]}"; }

# Not from SLURM_ARRAY_JOB_ID, which a job inherits from one that submits it.
this_job() {
    local array
    array=$(field ArrayJobId) && echo "${array}_$(field ArrayTaskId)" || echo "$job"
}

is_requeued() { [[ $record ]] && (($(field Restarts) > restarts)); }

is_running() { [[ $(field JobState) =~ RUNNING|SIGNALING ]] && ! is_requeued; }

# A cancelled job gets the same TERM as one that timed out or was preempted. One that ended after
# its preemption began may have been cancelled in its grace time.
was_cut_short() {
    [[ $record ]] && ! is_running && ! is_requeued &&
        [[ $(field Reason) == TimeLimit || $(field PreemptTime) == "$(field EndTime)" ]]
}
