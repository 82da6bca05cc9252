/* An XDMF time series: which generations are in it, at what times, and the file around them. */
#include "base/element.h"
#include "export/export.h"
#include "export/xdmf_grids.h"
#include "output/outfile.h"
#include "output/say.h"

#include <errno.h>
#include <libgen.h>
#include <search.h>
#include <string.h>

typedef enum clock_kind { BY_TIME, BY_STEP, BY_GENERATION } clock_kind;

static const char *const clock_names[] = {"time", "step", "generation"};

typedef struct series {
    const char *shelf;
    stow_generation_info *frames; /* newest first */
    int64_t count, room;
    clock_kind clock; /* the best that all the frames have */
    fields newest;
    /* At one time or over time. A reader takes a lone grid's extent from the first frame. */
    bool has_several_grids;
    void *names_seen; /* a tree for tsearch(), so that each name gets one line */
} series;

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

static void tell_of_arrays(series *s, const stow_shelf *shelf) {
    item it;
    for (int64_t i = 0; i < stow_shelf_count(shelf); i++) {
        if (!find_item(shelf, stow_shelf_name(shelf, i), &it)) continue;
        const char *obstacle = xdmf_obstacle(&it);
        if (!obstacle && !xdmf_splits_components(&it)) continue;
        if (tfind(it.name, &s->names_seen, compare_names)) continue;
        tsearch(formatted("%s", it.name), &s->names_seen, compare_names);
        if (obstacle)
            say("skipped %s: %s", it.name, obstacle);
        else
            say("%s is a scalar for each component, which only ParaView's \"XDMF Reader\" shows",
                it.name);
    }
}

static void add_frame(series *s, const stow_shelf *shelf, const stow_generation_info *frame) {
    fields all = xdmf_fields(shelf);
    tell_of_arrays(s, shelf);
    if (all.count > 0)
        s->has_several_grids |=
            all.grids > 1 || (s->count > 0 && !xdmf_start_alike(&all, &s->newest));
    if (all.count > 0 && s->count == 0)
        s->newest = all;
    else
        free(all.items);
    if (all.count == 0) return;
    s->frames = with_room(s->frames, s->count, &s->room, sizeof *s->frames);
    s->frames[s->count++] = *frame;
}

static void consider(void *context, int64_t generation) {
    series *s = context;
    stow_generation_info frame;
    stow_shelf *shelf = NULL;
    stow_status status = try_reading(&(place){s->shelf, .generation = generation}, &shelf);
    for (int64_t i = 0; status == STOW_OK && i < stow_shelf_count(shelf); i++)
        status = stow_shelf_describe(shelf, stow_shelf_name(shelf, i), &(stow_shelf_info){0});
    if (status == STOW_OK) status = stow_generation_describe(s->shelf, generation, &frame);
    if (status == STOW_OK)
        add_frame(s, shelf, &frame);
    else if (status != STOW_ERR_NOT_FOUND)
        say("skipped generation %" PRId64 ": %s", generation, stow_error_message());
    stow_shelf_discard(shelf);
}

static long double moment_of(const series *s, const stow_generation_info *frame) {
    if (s->clock == BY_TIME) return frame->time;
    return s->clock == BY_STEP ? frame->step : frame->number;
}

/* Viewers need times that rise, so a generation gives way to a newer one that is no later. */
static void set_clock(series *s) {
    bool have_times = true, have_steps = true;
    for (int64_t i = 0; i < s->count; i++) {
        have_times &= s->frames[i].has_time;
        have_steps &= s->frames[i].has_step;
    }
    s->clock = have_times ? BY_TIME : have_steps ? BY_STEP : BY_GENERATION;
    int64_t kept = 1;
    for (int64_t i = 1; i < s->count; i++) {
        if (moment_of(s, &s->frames[i]) < moment_of(s, &s->frames[kept - 1]))
            s->frames[kept++] = s->frames[i];
        else
            say("skipped generation %" PRId64 ": its %s is not before that of generation %" PRId64,
                s->frames[i].number, clock_names[s->clock], s->frames[kept - 1].number);
    }
    s->count = kept;
}

/* With a slash at its end. NULL after failing. */
static char *real_directory(const char *path) {
    char real[PATH_MAX];
    if (realpath(path, real)) return formatted("%s%s", real, real[1] ? "/" : "");
    fail("cannot find the directory %s: %s", path, strerror(errno));
    return NULL;
}

static char *path_between(const char *from, const char *to) {
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/') shared = i + 1;
    /* Readers trim spaces and what is not ASCII from the beginning of a reference. */
    unsigned char first = (unsigned char)to[shared];
    char *path = formatted("%s%s", first == ' ' || first > 127 ? "./" : "", to + shared);
    for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++) {
        char *longer = formatted("../%s", path);
        free(path);
        path = longer;
    }
    return path;
}

/* What comes before a generation's name in the file `out`. NULL after failing. */
static char *way_to_shelf(const char *out, const char *shelf) {
    char *copy = formatted("%s", out), *from = real_directory(dirname(copy));
    char *to = from ? real_directory(shelf) : NULL, *way = to ? path_between(from, to) : NULL;
    free(copy);
    free(from);
    free(to);
    if (!way || xdmf_can_refer_to(way)) return way;
    fail("XDMF cannot refer to the path %s; write the file inside the shelf's directory", way);
    free(way);
    return NULL;
}

static stow_status write_frame(FILE *to, const series *s, const stow_generation_info *frame,
                               const char *way) {
    stow_shelf *shelf = NULL;
    stow_status status = try_reading(&(place){s->shelf, .generation = frame->number}, &shelf);
    if (status != STOW_OK) return status;
    fields all = xdmf_fields(shelf);
    char *file = formatted("%s%s", way, frame->file);
    phrase time = number_text(moment_of(s, frame), s->clock == BY_TIME ? STOW_F64 : STOW_I64);
    if (s->has_several_grids)
        fprintf(to,
                "<Grid Name=\"arrays\" GridType=\"Collection\" CollectionType=\"Spatial\">\n"
                "<Time Value=\"%s\"/>\n",
                time.text);
    xdmf_write_grids(to, &all, file, s->has_several_grids ? NULL : time.text);
    if (s->has_several_grids) fputs("</Grid>\n", to);
    free(file);
    free(all.items);
    stow_shelf_discard(shelf);
    return STOW_OK;
}

static bool write_series(const series *s, const char *path, const char *way) {
    outfile out;
    if (!outfile_open(path, &out)) return false;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n<Domain>\n"
          "<Grid Name=\"generations\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
          out.stream);
    int64_t written = 0;
    bool is_whole = true;
    for (int64_t i = s->count - 1; is_whole && i >= 0; i--) {
        stow_status status = write_frame(out.stream, s, &s->frames[i], way);
        written += status == STOW_OK;
        is_whole = status == STOW_ERR_NOT_FOUND || succeeded(status);
    }
    fputs("</Grid>\n</Domain>\n</Xdmf>\n", out.stream);
    if (!outfile_close(&out, is_whole)) return false;
    say("wrote %s: %" PRId64 " generation%s, by %s", path, written, plural(written),
        clock_names[s->clock]);
    return true;
}

bool export_xdmf(place *where, const char *path) {
    /* While this one is open, a running job cannot prune the whole series away. */
    stow_shelf *last = open_for_reading(where, false);
    if (!last) return false;
    series s = {.shelf = where->path};
    char *way = way_to_shelf(path, where->path);
    bool is_done = way && succeeded(stow_generations_line(where->path, stow_shelf_generation(last),
                                                          consider, &s));
    if (is_done && s.count == 0)
        is_done = fail("%s has no array that XDMF can describe", where->path);
    if (is_done) {
        set_clock(&s);
        is_done = write_series(&s, path, way);
    }
    tdestroy(s.names_seen, free);
    free(s.frames);
    free(s.newest.items);
    free(way);
    stow_shelf_discard(last);
    return is_done;
}
