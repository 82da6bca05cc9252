/* stowage watch: draws the array that a running simulation publishes, or saves a snapshot of it. */
#include "base/stopping.h"
#include "commands/commands.h"
#include "drawing/showing.h"
#include "export/export.h"
#include "output/progress.h"
#include "output/say.h"
#include "sharing/live.h"
#include "sharing/segments.h"

#define DEFAULT_INTERVAL 0.5
#define DEFAULT_WAIT 5.0 /* for mpirun to start a job, on a busy node too */

typedef struct watcher {
    live view;
    subscript wanted;
    double interval, wait;
    int64_t frames;
    const char *npy_path;
    showing shown;
} watcher;

static int read_flags(const arguments *given, watcher *w) {
    const command_line *line = &given->line;
    w->npy_path = flag_text(line, "npy");
    const bool is_once = w->npy_path || flag_text(line, "once");
    if (flag_text(line, "frames") && is_once)
        return misuse(given, "--frames does not go with --once or --npy");
    w->frames = flag_whole(line, "frames", is_once ? 1 : INT64_MAX);
    w->interval = flag_real(line, "interval", w->interval);
    w->wait = flag_real(line, "wait", w->wait);
    return read_slice_flag(given, &w->wanted) ? EXIT_SUCCESS : EXIT_USAGE;
}

/* With no --slice, those in the bounding box of the node's tiles. */
static int choose_cells(const arguments *given, watcher *w) {
    showing *s = &w->shown;
    selection bounds;
    int64_t held = 0;
    s->it = live_item(w->view.viewer, w->view.name);
    if (!apply_slice(given, &w->wanted, s)) return EXIT_USAGE;
    if (!live_bounds(&w->view, &bounds, &held)) return EXIT_FAILURE;
    if (held >= s->it.count) return EXIT_SUCCESS;
    if (held == 0) {
        fail("this node holds no cells of \"%s\"; watch on another of the job's", s->it.name);
        return EXIT_FAILURE;
    }
    bool is_sliced = flag_text(&given->line, "slice") != NULL;
    if (!is_sliced) s->cells = bounds;
    phrase blanks = {""};
    if (is_sliced || held < selected_count(&bounds))
        extend(&blanks, "; cells of other nodes are %s",
               is_integral(s->it.info.spec.dtype) || s->it.info.spec.dtype == STOW_OPAQUE ? "0"
                                                                                          : "NaN");
    note("this node holds only part of \"%s\": %" PRId64 " of %" PRId64
         " cells, in the box [%s]%s%s",
         s->it.name, held, s->it.count, selection_text(&s->it.info.spec, &bounds).text,
         w->npy_path && !is_sliced ? ", which is what is saved" : "", blanks.text);
    return EXIT_SUCCESS;
}

static bool save(const watcher *w, int64_t step) {
    if (!export_npy(&w->shown.it, &w->shown.cells, w->npy_path)) return false;
    say("step=%" PRId64, step);
    return true;
}

static bool draw(watcher *w, int64_t frame, int64_t step) {
    bool is_in_place = w->frames > 1 && takes_escapes();
    if (!examine(&w->shown, true)) return false;
    if (is_in_place) begin_redrawing();
    if (!is_in_place && frame > 0) say("%s", "");
    print_showing(&w->shown, "step", step);
    if (is_in_place) end_redrawing();
    return true;
}

static bool follow(watcher *w) {
    double due = 0;
    for (int64_t frame = 0, step = 0; frame < w->frames; frame++) {
        live_pause(&w->view, due);
        due = seconds_now() + w->interval;
        stow_status status = live_snapshot(&w->view, &step);
        if (is_stopping()) return false;
        if (status == STOW_ERR_CLOSED && w->frames > 1) {
            note("the simulation has stopped publishing \"%s\"", w->view.name);
            break;
        }
        if (!succeeded(status) || !(w->npy_path ? save(w, step) : draw(w, frame, step)) ||
            fflush(stdout) != 0 || ferror(stdout))
            return false;
    }
    return true;
}

static int run(const arguments *given) {
    static char buffer[1 << 20]; /* so that a frame is one write */
    watcher w = {.view = {.name = given->operands[0], .options = read_shm_flags(given)},
                 .interval = DEFAULT_INTERVAL,
                 .wait = DEFAULT_WAIT};
    if (read_flags(given, &w) != EXIT_SUCCESS) return EXIT_USAGE;
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    defer_stopping();
    int status = live_attach(&w.view, w.wait) ? choose_cells(given, &w) : EXIT_FAILURE;
    if (status == EXIT_SUCCESS && !follow(&w)) status = EXIT_FAILURE;
    picture_destroy(&w.shown.picture);
    stow_viewer_close(w.view.viewer);
    stop_if_asked();
    return status;
}

const command watch_command = {
    .name = "watch",
    .summary = "draw the array that a running simulation publishes, or save a snapshot",
    .usage = "NAME [--slice SLICE] [--interval TIME] [--frames N | --once] [--wait TIME]\n"
             "NAME --once --npy FILE [--slice SLICE] [--wait TIME]\n",
    .description =
        "Draws snapshots of a live view as show does, until the simulation ends. It runs on one "
        "of\n"
        "the job's nodes, and sees that node's cells. The simulation never waits for it.\n"
        "Exits with 1 if the simulation dies, or ends before the one snapshot that was asked "
        "for.\n",
    .examples = "  stowage watch heat\n"
                "  stowage watch heat --slice 10,:,: --interval 2 --wait 600\n"
                "  stowage watch heat --once --npy now.npy\n",
    .flags = {SLICE_FLAG,
              {"interval", AS_DURATION, "TIME",
               .help = "from one frame to the next; by default 0.5s"},
              {"frames", AS_COUNT, "N", .help = "stop after N frames",
               .needs = "a positive whole number", .least = 1},
              {"once", AS_SWITCH, .help = "stop after one"},
              {"npy", AS_TYPED, "FILE",
               .help = "save one snapshot instead of drawing it, and print step=K"},
              {"wait", AS_DURATION, "TIME",
               .help = "how long to wait for the name to appear; by default 5s"},
              DIR_FLAG,
              NAMESPACE_FLAG},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
