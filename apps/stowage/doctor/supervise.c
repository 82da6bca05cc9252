#include "supervise.h"

#include "base/stopping.h"
#include "output/say.h"
#include "scratch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_SECONDS = 1, TIDYING_SECONDS = 10 };

typedef struct ward {
    chart *chart;
    void (*tell)(const chart *c, check_id id);
    int told;
    double since; /* when the present check began */
    bool has_hung;
} ward;

/* An examiner that has hung or crashed in MPI is only stopped until the report is out and the
 * folder gone, since Slurm answers its death by killing the whole step. */
static pid_t stopped_examiner;

static void tell_news(ward *w) {
    for (; w->told < w->chart->done; w->told++) {
        if (w->tell && w->chart->speaks) w->tell(w->chart, (check_id)w->told);
        w->since = seconds_now();
    }
}

static bool ends_within(pid_t child, double seconds, int *status) {
    for (const double end = seconds_now() + seconds; waitpid(child, status, WNOHANG) == 0;
         pause_briefly())
        if (seconds_now() > end) return false;
    return true;
}

/* One that is stuck in the kernel may not end even so. */
static void end_child(pid_t child) {
    kill(child, SIGKILL);
    ends_within(child, GRACE_SECONDS, NULL);
}

/* A launcher ends the job when a task leaves, so the others give the speaker time to finish. */
static double patience_of(const chart *c) {
    return c->speaks ? c->patience : 2 * c->patience + TIDYING_SECONDS;
}

static bool is_overdue(const ward *w) {
    return is_stopping() || seconds_now() - w->since > patience_of(w->chart);
}

static void put_aside(const chart *c, pid_t examiner) {
    if (!c->launcher.name || stopped_examiner) {
        end_child(examiner);
        return;
    }
    stopped_examiner = examiner;
    kill(examiner, SIGSTOP);
    pause_briefly();
}

/* Says how the examiner ended, in case that was too early. */
static phrase watch(ward *w, pid_t examiner) {
    phrase how = {""};
    int status = 0, crash = 0;
    w->has_hung = false;
    for (w->since = seconds_now(); waitpid(examiner, &status, WNOHANG) == 0; pause_briefly()) {
        crash = atomic_exchange(&w->chart->crash, 0);
        tell_news(w);
        w->has_hung = !crash && is_overdue(w);
        if (!crash && !w->has_hung) continue;
        put_aside(w->chart, examiner);
        break;
    }
    if (WIFSIGNALED(status)) crash = WTERMSIG(status);
    if (w->has_hung)
        extend(&how, "had not finished after %g s (--timeout)", patience_of(w->chart));
    else if (crash)
        extend(&how, "died of signal %d (%s)", crash, strsignal(crash));
    else
        extend(&how, "was aborted, with exit status %d", WEXITSTATUS(status));
    return how;
}

static phrase run_examiner(ward *w) {
    fflush(stdout);
    const pid_t examiner = fork();
    if (examiner > 0) return watch(w, examiner);
    if (examiner == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO); /* MPI and drivers print complaints on both */
        run_checks(w->chart);
        exit(EXIT_SUCCESS);
    }
    phrase how = {""};
    extend(&how, "could not start: %s", strerror(errno));
    return how;
}

static finding post_mortem(const ward *w, const char *how) {
    const chart *c = w->chart;
    const char *cure = checks[c->done].if_stuck;
    if (is_stopping()) return failure(cure, "a signal ended the check");
    if (c->done != LAUNCHER || !c->launcher.name) return failure(cure, "the check %s", how);
    finding f = failure(c->launcher.cure, "MPI's start %s", how);
    if (w->has_hung) extend(&f.cure, "; or else %s", cure);
    return f;
}

/* MPI cannot be started twice, so after a mishap a new examiner goes on without it. */
static void speak(ward *w, phrase how) {
    chart *c = w->chart;
    if (c->done == CHECK_COUNT && stopped_examiner && !is_stopping())
        note("MPI's end %s", how.text);
    while (c->done < CHECK_COUNT) {
        c->findings[c->done] = post_mortem(w, how.text);
        c->done++;
        while (is_stopping() && c->done < CHECK_COUNT) c->findings[c->done++] = skipped("stopped");
        if (c->done == CHECK_COUNT) return;
        tell_news(w);
        if (c->launcher.name) note("this task goes on alone, without MPI");
        how = run_examiner(w);
    }
}

/* If MPI has not started, every task has the same to say, and no other waits for this one. */
static void stand_by(const ward *w, const char *how) {
    const chart *c = w->chart;
    const bool has_left_others = c->done > LAUNCHER && c->done < CHECK_COUNT;
    if (has_left_others && !is_stopping())
        note("in task %d, the check %s %s", c->launcher.task, checks[c->done].name, how);
    while (has_left_others && !is_overdue(w)) pause_briefly();
    /* Open MPI's SIGKILL follows its SIGTERM as soon as one task has ended. */
    for (const double end = seconds_now() + GRACE_SECONDS; is_stopping() && seconds_now() < end;)
        pause_briefly();
}

/* Returns 0 or errno. */
static int tidy_up(chart *c) {
    if (!*c->scratch) return 0;
    const pid_t cleaner = fork();
    if (cleaner == 0) _exit(remove_scratch(c->scratch));
    int status = 0, error = cleaner < 0 ? remove_scratch(c->scratch) : 0;
    if (cleaner > 0 && ends_within(cleaner, c->patience + TIDYING_SECONDS, &status)) {
        error = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
    } else if (cleaner > 0) {
        end_child(cleaner);
        error = ETIMEDOUT;
    }
    if (error == 0) *c->scratch = '\0';
    return error;
}

void supervise(chart *c, void (*tell)(const chart *c, check_id id)) {
    ward w = {.chart = c, .tell = tell};
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, waitpid() tells nothing */
    defer_stopping();
    const phrase how = run_examiner(&w);
    if (c->speaks)
        speak(&w, how);
    else
        stand_by(&w, how.text);
    const int error = tidy_up(c);
    tell_news(&w);
    if (error != 0) fail("cannot remove %s: %s", c->scratch, strerror(error));
}

void end_supervision(chart *c) {
    if (!stopped_examiner) return;
    end_child(stopped_examiner);
    tidy_up(c); /* NFS keeps files for as long as they are open */
}
