/* stowage: looks into shelves and shared memory, and looks after them. It is one process, and
 * starts MPI only for `topo` and `doctor` under a launcher. */
#include "commands/commands.h"
#include "output/json.h"
#include "output/progress.h"
#include "output/say.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stowage/settings.h>
#include <stowage/version.h>
#include <string.h>
#include <unistd.h>

static const command *const commands[] = {
    &ls_command,     &verify_command,     &diff_command,   &show_command,
    &import_command, &export_command,     &prune_command,  &pin_command,
    &rm_command,     &checkpoint_command, &stop_command,   &watch_command,
    &shm_command,    &topo_command,       &doctor_command, NULL};

static void print_overview(FILE *to) {
    fputs(
        "usage: stowage COMMAND [ARGUMENT...]\n"
        "       stowage help [COMMAND]\n"
        "       stowage --version\n"
        "\n"
        "Looks into shelves and a node's shared memory, and looks after them. It needs no mpirun.\n"
        "\n",
        to);
    for (const command *const *c = commands; *c; c++)
        fprintf(to, "  %-10s  %s\n", (*c)->name, (*c)->summary);
    fputs("\n"
          "SHELF is a shelf's directory, and SHELF@N is its generation N.\n"
          "TIME is seconds, or a duration such as 1h30m or 1:30:00.\n"
          "Exit status: 0 for success, 1 for a finding or a failure, 2 for bad usage.\n"
          "\n"
          "examples:\n"
          "  stowage ls run.shelf\n"
          "  stowage show run.shelf u --slice 10,:,:\n"
          "  stowage diff run.shelf@41 run.shelf@42\n"
          "  stowage watch heat\n"
          "  stowage topo --ranks 8\n"
          "  srun -N 2 stowage doctor runs\n"
          "  stowage help export\n",
          to);
}

static bool is_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static const command *find_command(const char *name) {
    for (const command *const *c = commands; *c; c++)
        if (strcmp((*c)->name, name) == 0) return *c;
    note("\"%s\" is not a command (see stowage --help)", name);
    return NULL;
}

static int help(const char *topic) {
    if (!topic || is_help(topic)) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    const command *c = find_command(topic);
    if (c) print_help(c);
    return c ? EXIT_SUCCESS : EXIT_USAGE;
}

static int dispatch(int argc, char **argv) {
    if (argc < 1) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (is_help(argv[0])) return help(argv[1]);
    if (strcmp(argv[0], "--version") == 0) {
        say("stowage %s", stow_version());
        return EXIT_SUCCESS;
    }
    const command *c = find_command(argv[0]);
    arguments given;
    if (!c || parse_arguments(c, argc, argv, &given) != 0) return EXIT_USAGE;
    if (given.line.wants_help) return help(c->name);
    progress_allow(isatty(STDERR_FILENO));
    int status = succeeded(stow_settings_check()) ? c->run(&given) : EXIT_FAILURE;
    progress_clear();
    if (given.json && status != EXIT_USAGE) json_finish(first_failure());
    return status;
}

/* Otherwise a file of the shelf could take the number of a closed stdout, and get its text. */
static void occupy_closed_streams(void) {
    int descriptor = 0;
    do descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

int main(int argc, char **argv) {
    occupy_closed_streams();
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout))
        fail("cannot write to standard output");
    return first_failure() ? EXIT_FAILURE : status;
}
