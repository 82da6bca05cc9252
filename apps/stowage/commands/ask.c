/* stowage checkpoint and stowage stop: requests to a running job. */
#include "arguments/place.h"
#include "commands/commands.h"
#include "output/say.h"

static int ask(const arguments *given, stow_advice advice) {
    const bool stops = advice == STOW_COMMIT_AND_STOP;
    place where;
    const double timeout = flag_real(&given->line, "wait", 0);
    stow_job_answer answer;
    if (!read_whole_shelf(given, 0, &where)) return EXIT_USAGE;
    if (!succeeded(stow_job_ask(where.path, advice, timeout, &answer))) return EXIT_FAILURE;
    if (timeout > 0)
        say("%s %s@%" PRId64, stops ? "stopped at" : "committed", where.path, answer.generation);
    else
        say("asked %s to commit%s", answer.writer, stops ? " and stop" : "");
    if (timeout == 0 && !answer.is_seen_alive)
        note("its lock does not show on this host, so it may have ended; --wait finds out");
    return EXIT_SUCCESS;
}

static int checkpoint(const arguments *given) { return ask(given, STOW_COMMIT_NOW); }

static int stop(const arguments *given) { return ask(given, STOW_COMMIT_AND_STOP); }

const command checkpoint_command = {
    .name = "checkpoint",
    .summary = "ask a running job to commit",
    .usage = "SHELF [--wait TIME]\n",
    .description =
        "Asks the job that is writing to the shelf to commit within a few steps, and to go on.\n"
        "It works from any host that sees the shelf, with programs that call stow_job_check().\n",
    .examples = "  stowage checkpoint run.shelf\n"
                "  stowage checkpoint run.shelf --wait 600 && scancel 4711\n",
    .flags = {{"wait", AS_DURATION, "TIME",
               .help = "wait for the new generation, and fail after so long"}},
    .least_operands = 1,
    .most_operands = 1,
    .run = checkpoint,
};

const command stop_command = {
    .name = "stop",
    .summary = "ask a running job to commit and stop",
    .usage = "SHELF [--wait TIME]\n",
    .description =
        "Asks the job that is writing to the shelf to commit within a few steps, and to stop.\n"
        "It works from any host that sees the shelf, with programs that call stow_job_check().\n"
        "The job ends for good: stowage-run neither launches it again nor requeues it.\n",
    .examples = "  stowage stop run.shelf\n"
                "  stowage stop run.shelf --wait 600\n",
    .flags = {{"wait", AS_DURATION, "TIME",
               .help = "wait until it has closed the shelf, and fail after so long"}},
    .least_operands = 1,
    .most_operands = 1,
    .run = stop,
};
