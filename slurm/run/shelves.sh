# What the shelves show: progress, and stops that are for good.

# As they were last seen: by shelf, its newest generation and its file .stopped, and by their own
# paths, the records of its local commits. Those are rewritten in place by turns, and their
# deletion is no commit.
declare -A generation_was=() stopped_was=() local_was=()
has_progressed='' ending=''

newest_generation() {
    local file number newest=0
    for file in "$1"/*.h5; do
        number=${file##*/} number=${number%.h5}
        [[ $number =~ ^[0-9]{8,18}$ ]] && ((10#$number > newest)) && newest=$((10#$number))
    done
    echo $newest
}

# Reading the file first makes NFS fetch its attributes anew.
fingerprint() { [[ ! -f $1 ]] || { cksum <"$1" && stat -c '%i %y' -- "$1"; }; }

watch_shelf() {
    local file
    generation_was[$1]=$(newest_generation "$1") stopped_was[$1]=$(fingerprint "$1/.stopped")
    for file in "$1"/local.{0,1}; do local_was[$file]=$(fingerprint "$file"); done
}

# A job notes its shelf as it starts, when it has signed .lock and removed an earlier .stopped.
read_notes() {
    local note path file
    [[ -f $notes ]] || return 0
    while IFS= read -r -d '' note; do
        path=${note#* }
        [[ -z ${generation_was[$path]-} && ! $path -ef $shelf ]] || continue
        watch_shelf "$path"
        generation_was[$path]=${note%% *} stopped_was[$path]=''
        for file in "$path"/local.{0,1}; do
            [[ ! -e $path/.lock || ! $file -nt $path/.lock ]] || local_was[$file]=''
        done
    done <"$notes"
}

# Succeeds if there has been a commit, to either tier, since the last look.
look_at_shelves() {
    local path file generation mark is_new=''
    read_notes
    for path in "${!generation_was[@]}"; do
        generation=$(newest_generation "$path")
        ((generation <= ${generation_was[$path]})) || is_new=1
        generation_was[$path]=$generation
        for file in "$path"/local.{0,1}; do
            mark=$(fingerprint "$file")
            [[ ! -s $file || $mark == "${local_was[$file]}" ]] || is_new=1
            local_was[$file]=$mark
        done
        mark=$(fingerprint "$path/.stopped")
        if [[ -z $mark || $mark == "${stopped_was[$path]}" ]]; then
            continue
        elif [[ $(<"$path/.stopped") != "no time" ]]; then
            ending="the job on $path was asked to stop"
        elif ((relaunches == 0)); then # a later run has only the rest of the allocation
            ending="the deadline leaves no time; see STOW_DEADLINE, STOW_TIME_LIMIT and STOW_MARGIN"
        fi
    done
    [[ $is_new ]] && has_progressed=1
}

# The stop has been carried out, so the job goes on if somebody requeues it by hand.
forget_stops() {
    local path
    for path in "${!generation_was[@]}"; do
        ! grep -qs '^request to job' "$path/.stopped" || echo request >"$path/.stopped"
    done
}

has_shelves() { ((${#generation_was[@]} > 0)); }
