/* usage: job_puppet SHELF
 * A job on the NULL team that does one thing for each line of its input, and then prints a line:
 * "check" takes a step and prints the advice, and "commit" commits. At the end it closes the shelf.
 */
#include "job/clock.h"

#include <stdio.h>
#include <stowage/stowage.h>
#include <string.h>

int main(int argc, char **argv) {
    stow_shelf *shelf = NULL;
    stow_job *job = NULL;
    int64_t step = 0;
    if (argc != 2) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    STOW_CHECK(stow_shelf_open(NULL, argv[1], NULL, &shelf));
    STOW_CHECK(stow_job_create(shelf, NULL, &job));
    STOW_CHECK(stow_shelf_value(shelf, "step", STOW_I64, &step));
    STOW_CHECK(stow_shelf_restore(shelf, NULL));
    puts("ready");
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        static const char *const words[] = {"go on", "commit", "stop"};
        stow_advice advice = STOW_GO_ON;
        bool commits = strcmp(line, "commit\n") == 0;
        pass(1);
        STOW_CHECK(commits ? stow_shelf_commit(shelf) : stow_job_check(job, ++step, &advice));
        puts(commits ? "done" : words[advice]);
    }
    stow_job_destroy(job);
    return stow_shelf_close(shelf) != STOW_OK;
}
