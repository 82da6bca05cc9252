/* stowage doctor: tries what a site can get wrong. The checks are in doctor/. */
#include "base/stopping.h"
#include "commands/commands.h"
#include "doctor/supervise.h"
#include "output/json.h"
#include "output/say.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define CHECK_ROW "%-7s  %-14s  %s%s"

enum { DEFAULT_BYTES = 64 << 20, DEFAULT_SECONDS = 60 };

static void print_finding(const chart *c, check_id id) {
    static const char *const words[] = {"skipped", "ok", "warning", "FAILED"};
    const finding *f = &c->findings[id];
    say(CHECK_ROW, words[f->verdict], checks[id].name, "", f->found.text);
    if (*f->cure.text) say(CHECK_ROW, "", "", "cure: ", f->cure.text);
    fflush(stdout);
}

static bool is_healthy(const chart *c) {
    for (int id = 0; id < CHECK_COUNT; id++)
        if (c->findings[id].verdict == FAILED) return false;
    return true;
}

static void json_traffic(const chart *c) {
    if (!c->has_traffic) {
        json_null("transport_bytes");
        return;
    }
    json_begin_object("transport_bytes");
    for (stow_transport way = 0; stow_transport_name(way); way++)
        json_integer(stow_transport_name(way), c->traffic.bytes[way]);
    json_end();
}

static void json_chart(const chart *c) {
    static const char *const words[] = {"skipped", "ok", "warning", "failed"};
    json_text("directory", c->directory);
    json_integer("ranks", c->ranks);
    json_integer("nodes", c->nodes);
    json_begin_list("checks");
    for (int id = 0; id < CHECK_COUNT; id++) {
        const finding *f = &c->findings[id];
        json_begin_object(NULL);
        json_text("name", checks[id].name);
        json_text("status", words[f->verdict]);
        json_text("found", f->found.text);
        json_text("cure", *f->cure.text ? f->cure.text : NULL);
        json_end();
    }
    json_end();
    json_optional("commit_bytes_per_second", c->commit_rate > 0, c->commit_rate, false);
    json_optional("read_bytes_per_second", c->read_rate > 0, c->read_rate, false);
    json_traffic(c);
    json_boolean("ok", is_healthy(c));
}

/* Only one task speaks or fails, since a launcher ends the job when any task fails. */
STOW_NORETURN static void conclude(const arguments *given, chart *c) {
    if (c->speaks && given->json) {
        json_chart(c);
        json_finish(is_stopping() ? "a signal ended the checks" : first_failure());
    }
    if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write to standard output");
    end_supervision(c);
    stop_if_asked();
    exit(c->speaks && (first_failure() || !is_healthy(c)) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int run(const arguments *given) {
    const int64_t bytes = flag_whole(&given->line, "size", DEFAULT_BYTES);
    chart *c = mmap(NULL, sizeof *c, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (c == MAP_FAILED) {
        fail("cannot map memory: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    const launcher l = find_launcher();
    *c = (chart){.launcher = l,
                 .directory = given->count > 0 ? given->operands[0] : ".",
                 .bytes = bytes - bytes % (int64_t)sizeof(uint64_t),
                 .patience = flag_real(&given->line, "timeout", DEFAULT_SECONDS),
                 .speaks = l.task == 0,
                 .ranks = 1,
                 .nodes = 1};
    /* An MPI that aborts may take the whole job along, before there is a report. */
    if (l.name && !l.offers_mpi && c->speaks)
        note("%s seems not to have set up MPI for its %d tasks; if MPI fails, %s", l.name, l.tasks,
             l.cure);
    supervise(c, given->json ? NULL : print_finding);
    conclude(given, c);
}

const command doctor_command = {
    .name = "doctor",
    .summary = "try what a site can get wrong, and say the cure",
    .usage = "[DIRECTORY] [--size SIZE] [--timeout TIME] [--json]\n",
    .description =
        "Checks the launcher, shared memory, RMA between nodes, binding, devices and the ways\n"
        "between them. Then checks that DIRECTORY, by default the current one, is fit for a\n"
        "shelf, and how fast it is.\n"
        "Start it as you would start your job. It exits with 1 if a check has FAILED.\n",
    .examples = "  stowage doctor runs\n"
                "  mpirun -n 8 stowage doctor runs --json\n"
                "  srun -N 2 -n 8 stowage doctor runs --size 4G\n",
    .flags = {{"size", AS_MEBIBYTES, "SIZE",
               .help = "what all ranks commit and read, in MiB or as 4G; by default 64",
               .needs = "a size from 1 KiB to 1 PiB", .least = 0x1p10, .most = 0x1p50},
              {"timeout", AS_DURATION, "TIME",
               .help = "give up on a check after so long; by default 60s",
               .needs = "a duration from a second to a day", .least = 1, .most = 86400},
              JSON_FLAG},
    .most_operands = 1,
    .run = run,
};
