/* Asking Slurm, through its command: its library is tied to one release, and has another licence.
 */
#include "core/os/system.h"
#include "job/deadline.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/settings.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Slurm's own commands give its controller ten seconds for each try. */
#define PATIENCE_SECONDS 15.0
#define DAY_SECONDS 86400.0

/* The environment without the user's defaults for squeue, which would filter its answer, and with
 * moments as seconds since 1970. */
static char **make_environment(void) {
    size_t count = 0, kept = 0;
    while (environ && environ[count]) count++;
    char **variables = calloc(count + 2, sizeof *variables);
    if (!variables) return NULL;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "SQUEUE_", 7) != 0 &&
            strncmp(environ[i], "SLURM_TIME_FORMAT=", 18) != 0)
            variables[kept++] = environ[i];
    variables[kept] = "SLURM_TIME_FORMAT=%s";
    return variables;
}

/* Only running jobs, and with their numbers, since the number of an array stands for all of it. */
static bool start_squeue(const char *job, int output, pid_t *child) {
    char *words[] = {"squeue", "-h", "-t", "running", "-o", "%A %L %e", "-j", (char *)job, NULL};
    posix_spawn_file_actions_t files;
    if (posix_spawn_file_actions_init(&files) != 0) return false;
    char **variables = make_environment();
    bool started =
        variables && posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0) == 0 &&
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawnp(child, words[0], &files, NULL, words, variables) == 0;
    posix_spawn_file_actions_destroy(&files);
    free(variables);
    return started;
}

/* False at the end, and when the time is up. What does not fit is dropped. */
static bool read_line(int input, double give_up, stow_text *line) {
    size_t length = 0;
    for (char byte = 0; byte != '\n';) {
        double left = give_up - stow_seconds();
        int ready = left > 0 ? poll(&(struct pollfd){input, POLLIN, 0}, 1, (int)(1000 * left)) : 0;
        if (ready < 0 && errno == EINTR) continue;
        if (ready <= 0 || read(input, &byte, 1) != 1) return false;
        if (byte != '\n' && length + 1 < sizeof line->text) line->text[length++] = byte;
    }
    line->text[length] = '\0';
    return true;
}

/* The time left is INVALID both past the limit and more than a year before it. Only then is the end
 * needed, which depends on this host's clock. */
static bool read_times(char *times, double *seconds) {
    const char *left = strsep(&times, " "), *end = times ? times : "";
    if (strcmp(left, "UNLIMITED") == 0) {
        *seconds = INFINITY;
    } else if (strcmp(left, "INVALID") == 0) {
        const double until_end = strtod(end, NULL) - (double)time(NULL);
        *seconds = until_end > DAY_SECONDS ? until_end : 0;
    } else {
        return stow_duration_parse("the time left", left, seconds) == STOW_OK;
    }
    return true;
}

static bool find_time(int input, const char *job, double *seconds) {
    const double give_up = stow_seconds() + PATIENCE_SECONDS;
    const size_t length = strlen(job);
    for (stow_text line; read_line(input, give_up, &line);)
        if (strncmp(line.text, job, length) == 0 && line.text[length] == ' ')
            return read_times(line.text + length + 1, seconds);
    return false;
}

bool stow_slurm_time_left(const char *job, double *seconds) {
    int ends[2];
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    bool started = start_squeue(job, ends[1], &child);
    close(ends[1]);
    bool found = started && find_time(ends[0], job, seconds);
    close(ends[0]);
    if (started && waitpid(child, NULL, WNOHANG) == 0) {
        kill(child, SIGKILL);
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    }
    return found;
}
