#include "job/requests.h"

#include "job/notes.h"
#include "shelf/storage/listing.h"
#include "shelf/storage/lock.h"
#include "shm/segment/deadline.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *request_name(stow_advice advice) {
    return advice == STOW_COMMIT_NOW ? ".request-commit" : ".request-stop";
}

static bool is_earlier(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Both times come from the file system's clock, whatever the hosts' clocks say. */
static void drop_if_stale(const stow_directory *directory, const char *name) {
    struct stat request, lock;
    if (fstatat(directory->descriptor, name, &request, 0) == 0 &&
        (fstatat(directory->descriptor, STOW_LOCK_NAME, &lock, 0) != 0 ||
         is_earlier(request.st_mtim, lock.st_mtim)))
        unlinkat(directory->descriptor, name, 0);
}

/* Looking first spares a parallel file system the lock on the directory that deleting takes. */
stow_advice stow_requests_take(const stow_directory *directory) {
    stow_advice most = STOW_GO_ON;
    for (stow_advice advice = STOW_COMMIT_NOW; advice <= STOW_COMMIT_AND_STOP; advice++) {
        const char *name = request_name(advice);
        if (!stow_member_is_absent(directory, name) &&
            unlinkat(directory->descriptor, name, 0) == 0)
            most = advice;
    }
    return most;
}

/* Truncating renews the time of one that an earlier run left. */
static stow_status leave_request(const stow_directory *directory, stow_advice advice) {
    stow_file file;
    STOW_TRY(stow_member_open(directory, request_name(advice),
                              O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, &file));
    return stow_file_close(&file, STOW_OK);
}

void stow_requests_drop_stale(const stow_directory *directory) {
    drop_if_stale(directory, request_name(STOW_COMMIT_NOW));
    if (stow_stop_is_pending(directory) &&
        leave_request(directory, STOW_COMMIT_AND_STOP) == STOW_OK)
        return;
    drop_if_stale(directory, request_name(STOW_COMMIT_AND_STOP));
    drop_if_stale(directory, STOW_ENDING_NAME);
}

typedef enum fate { IS_RUNNING, HAS_CLOSED, HAS_DIED } fate;

/* The next run may have the shelf before the next look. A writer that was asked just before it
 * signed has no name yet. */
static fate find_fate(const stow_directory *directory, const char *asked) {
    stow_text writer;
    if (stow_lock_find_holder(directory, &writer) == STOW_HOLDER_NONE)
        return stow_member_is_absent(directory, STOW_LOCK_NAME) ? HAS_CLOSED : HAS_DIED;
    bool is_another =
        strncmp(asked, "process ", 8) == 0 && strncmp(asked, writer.text, strlen(asked)) != 0;
    return is_another ? HAS_CLOSED : IS_RUNNING;
}

/* A program that ends by itself has done as asked if it committed, even if it never looked. */
static stow_status await(const stow_directory *directory, stow_advice advice, double timeout,
                         stow_job_answer *answer) {
    const stow_deadline give_up = stow_deadline_after(timeout);
    const int64_t first = answer->generation;
    for (int64_t before_taking = first;;) {
        fate now = find_fate(directory, answer->writer);
        STOW_TRY(stow_find_newest(directory, &answer->generation));
        bool is_taken = stow_member_is_absent(directory, request_name(advice));
        if (!is_taken) before_taking = answer->generation;
        bool has_committed = answer->generation > (now == HAS_CLOSED ? first : before_taking);
        if (has_committed && (now != IS_RUNNING || advice == STOW_COMMIT_NOW)) return STOW_OK;
        if (now != IS_RUNNING)
            return STOW_FAIL(STOW_ERR_PEER_DIED, "%s ended without carrying out the request",
                             answer->writer);
        if (!stow_nap(&give_up))
            return STOW_FAIL(STOW_ERR_TIMEOUT, "after %g s, %s %s; the request stands", timeout,
                             answer->writer,
                             is_taken ? "has taken the request but not carried it out"
                                      : "has not looked at the request, which it does between "
                                        "steps if it calls stow_job_check()");
    }
}

static stow_status ask(const char *path, stow_directory *directory, stow_advice advice,
                       double timeout, stow_job_answer *answer) {
    if (advice != STOW_COMMIT_NOW && advice != STOW_COMMIT_AND_STOP)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a job can be asked to commit, or to commit and stop");
    STOW_TRY(stow_check_timeout(timeout));
    stow_text writer;
    STOW_TRY(stow_directory_open(path, STOW_MUST_EXIST, directory));
    stow_holder holder = stow_lock_find_holder(directory, &writer);
    if (holder == STOW_HOLDER_NONE)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "no program has it open for writing");
    snprintf(answer->writer, sizeof answer->writer, "%.*s", (int)sizeof answer->writer - 1,
             writer.text);
    answer->is_seen_alive = holder == STOW_HOLDER_ALIVE;
    STOW_TRY(stow_find_newest(directory, &answer->generation));
    /* The job may die, or stop for another cause, before it sees the request. */
    const char *job = strstr(writer.text, STOW_LOCK_JOB);
    if (advice == STOW_COMMIT_AND_STOP)
        STOW_TRY(stow_note_ending(directory, STOW_ENDS_ON_REQUEST,
                                  job ? job + strlen(STOW_LOCK_JOB) : NULL));
    STOW_TRY(leave_request(directory, advice));
    return timeout > 0 ? await(directory, advice, timeout, answer) : STOW_OK;
}

stow_status stow_job_ask(const char *path, stow_advice advice, double timeout,
                         stow_job_answer *answer) {
    stow_job_answer found = {0};
    stow_directory directory = {0};
    stow_status status = ask(path, &directory, advice, timeout, &found);
    stow_directory_close(&directory);
    if (answer) *answer = found;
    return stow_explain(status, "cannot ask the job on shelf %s", path ? path : "");
}
