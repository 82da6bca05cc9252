/* stowage show: statistics and a picture of an array, from one pass over it. */
#include "element.h"
#include "json.h"
#include "picture.h"
#include "place.h"
#include "progress.h"
#include "say.h"
#include "slabs.h"
#include "statistics.h"

#include <string.h>

enum { LINES_OF_TEXT = 8, LONGEST_PNG_SIDE = 16384 };

typedef struct showing {
    const char *png_path;
    item it;
    selection cells, drawn; /* what the statistics cover, and the plane within that */
    statistics statistics;
    char value[LARGEST_NUMBER_BYTES]; /* of a single cell */
    bool is_single;
    screen screen;
    picture picture; /* with no levels if none is drawn */
} showing;

/* The plane spans the two most contiguous axes with several cells; if there are too few, others. */
static void choose_axes(const showing *s, int *axis) {
    const stow_geometry *geometry = &s->it.geometry;
    int chosen = 0, found[2] = {NO_AXIS, NO_AXIS};
    for (int demands = 2; demands >= 0; demands--) {
        for (int position = s->cells.ndim - 1; position >= 0 && chosen < 2; position--) {
            int a = stored_axis(&s->it.info.spec, position);
            bool is_spatial = !geometry->has_components || a != geometry->component_axis;
            int merits = s->cells.count[a] > 1 ? 1 + is_spatial : 0;
            if (!s->cells.is_index[a] && merits == demands) found[chosen++] = a;
        }
    }
    axis[DOWN] = found[0] < found[1] ? found[0] : found[1];
    axis[ACROSS] = found[0] < found[1] ? found[1] : found[0];
}

/* Through the middle of the other axes, and at the first component. */
static plane choose_plane(showing *s) {
    const stow_geometry *geometry = &s->it.geometry;
    plane shown = {.cells = {1, 1}};
    choose_axes(s, shown.axis);
    s->drawn = s->cells;
    for (int a = 0; a < s->cells.ndim; a++) {
        if (a == shown.axis[DOWN] || a == shown.axis[ACROSS]) {
            shown.cells[a == shown.axis[DOWN] ? DOWN : ACROSS] = s->cells.count[a];
            continue;
        }
        bool counts_components = geometry->has_components && a == geometry->component_axis;
        shown.index[a] = counts_components ? 0 : s->cells.count[a] / 2;
        s->drawn.first[a] += shown.index[a] * s->cells.step[a];
        s->drawn.count[a] = 1;
        s->drawn.is_index[a] = true;
    }
    return shown;
}

static bool read_cells(showing *s) {
    slabs reader;
    progress_begin("reading", selected_count(&s->cells) == s->it.count ? s->it.bytes : 0);
    for (slabs_begin(&reader, &s->it, &s->cells); slabs_next(&reader);) {
        memcpy(s->value, reader.view.data, (size_t)reader.view.itemsize);
        statistics_add(&s->statistics, &reader.view);
        if (s->picture.levels) picture_add(&s->picture, &reader.view);
    }
    picture_finish(&s->picture);
    return slabs_end(&reader);
}

static void print_statistics(const showing *s) {
    const statistics *all = &s->statistics;
    stow_dtype dtype = s->it.info.spec.dtype;
    say("count %" PRId64 ", NaN %" PRId64 ", infinite %" PRId64, selected_count(&s->cells),
        all->nans, all->infinities);
    if (all->finite == 0) return;
    const char *of = is_complex(dtype) ? " (of the magnitudes)" : "";
    say("min %s, max %s%s", number_text(all->least, dtype).text,
        number_text(all->greatest, dtype).text, of);
    say("mean %.10Lg, std %.10Lg%s", all->mean, standard_deviation(all), of);
}

static void print_picture(const showing *s) {
    const picture *p = &s->picture;
    const int *axis = p->plane.axis;
    if (s->png_path) say_part("wrote %s: ", s->png_path);
    say_part("%s[%s]", s->it.name, selection_text(&s->it.info.spec, &s->drawn).text);
    if (axis[DOWN] != NO_AXIS) say_part(", axis %d down", axis[DOWN]);
    if (axis[ACROSS] != NO_AXIS) say_part(", axis %d across", axis[ACROSS]);
    if (p->cells_per_pixel[DOWN] > 1 || p->cells_per_pixel[ACROSS] > 1)
        say_part(", means of %" PRId64 " x %" PRId64 " cells", p->cells_per_pixel[DOWN],
                 p->cells_per_pixel[ACROSS]);
    if (s->png_path && p->low <= p->high)
        say_part(", from %g (violet) to %g (yellow)", p->low, p->high);
    say("%s", s->png_path ? "" : ":");
    if (!s->png_path) draw_in_terminal(p, &s->screen);
}

static void print_showing(const showing *s) {
    const stow_spec *spec = &s->it.info.spec;
    say_part("%s: %s, generation %" PRId64, s->it.name, type_text(spec).text,
             stow_shelf_generation(s->it.shelf));
    if (selected_count(&s->cells) != s->it.count)
        say_part(", slice %s", selection_text(spec, &s->cells).text);
    say("%s", "");
    if (spec->dtype == STOW_OPAQUE)
        say("count %" PRId64 "; opaque records have no statistics", selected_count(&s->cells));
    else if (s->is_single)
        say("value %s", element_text(spec->dtype, s->value).text);
    else
        print_statistics(s);
    if (s->picture.levels) print_picture(s);
}

static void json_statistics(const showing *s) {
    const statistics *all = &s->statistics;
    static const char *const keys[] = {"min", "max", "mean", "std"};
    long double values[] = {all->least, all->greatest, all->mean,
                            all->finite ? standard_deviation(all) : 0};
    json_integer("count", selected_count(&s->cells));
    json_integer("nan", all->nans);
    json_integer("infinite", all->infinities);
    for (int i = 0; i < 4; i++) {
        if (all->finite > 0)
            json_number(keys[i], values[i], i < 2 && is_integral(s->it.info.spec.dtype));
        else
            json_null(keys[i]);
    }
}

static void json_png(const showing *s) {
    const picture *p = &s->picture;
    json_begin_object("png");
    json_text("file", s->png_path);
    json_text("slice", selection_text(&s->it.info.spec, &s->drawn).text);
    json_integers("pixels", 2, p->pixels);
    json_integers("cells_per_pixel", 2, p->cells_per_pixel);
    json_real("low", p->low);
    json_real("high", p->high);
    json_end();
}

static void json_showing(const showing *s, const place *where) {
    const stow_spec *spec = &s->it.info.spec;
    int64_t shape[STOW_MAX_DIMS];
    json_text("shelf", where->path);
    json_integer("generation", stow_shelf_generation(s->it.shelf));
    json_text("name", s->it.name);
    json_type(spec);
    json_text("slice", selection_text(spec, &s->cells).text);
    json_integers("slice_shape", selected_shape(&s->cells, shape), shape);
    json_statistics(s);
    json_element("value", s->is_single ? spec->dtype : STOW_OPAQUE, s->value);
    if (s->png_path)
        json_png(s);
    else
        json_null("png");
}

static bool examine(showing *s, bool draws_on_screen) {
    s->is_single = selected_count(&s->cells) == 1;
    if (s->it.info.spec.dtype == STOW_OPAQUE || selected_count(&s->cells) == 0)
        return !s->png_path || fail("cannot draw \"%s\": %s", s->it.name,
                                    selected_count(&s->cells) ? "opaque records have no values"
                                                              : "there are no cells to draw");
    plane shown = choose_plane(s);
    s->screen = find_screen(LINES_OF_TEXT);
    if (s->png_path)
        s->picture = picture_create(&shown, (int64_t[]){LONGEST_PNG_SIDE, LONGEST_PNG_SIDE});
    else if (draws_on_screen && !s->is_single)
        s->picture = picture_create(&shown, s->screen.pixels);
    return read_cells(s) && (!s->png_path || draw_png(&s->picture, s->png_path));
}

static int show(const arguments *given, const place *where, showing *s, const subscript *wanted) {
    if (select_cells(&s->it.info.spec, wanted, &s->cells) != STOW_OK)
        return misuse(given, "--slice does not fit \"%s\", which is %s: %s", s->it.name,
                      type_text(&s->it.info.spec).text, stow_error_message());
    if (!examine(s, !given->json)) return EXIT_FAILURE;
    if (given->json)
        json_showing(s, where);
    else
        print_showing(s);
    return EXIT_SUCCESS;
}

static int run(const arguments *given) {
    place where;
    subscript wanted = {0};
    const char *slice = flag_value(given, "slice");
    if (slice && !read_subscript(slice, &wanted))
        return misuse(given, "--slice needs indices and ranges, such as 10,:,0:64:2, not \"%s\"",
                      slice);
    if (!read_place(given, 0, &where)) return EXIT_USAGE;
    stow_shelf *shelf = open_for_reading(&where);
    showing s = {.png_path = flag_value(given, "png")};
    int status = EXIT_FAILURE;
    if (shelf && find_item(shelf, given->operands[1], &s.it))
        status = show(given, &where, &s, &wanted);
    picture_destroy(&s.picture);
    stow_shelf_close(shelf);
    return status;
}

const command show_command = {
    .name = "show",
    .summary = "give an array's statistics, and draw it",
    .usage = "SHELF[@N] NAME [--slice SLICE] [--png FILE] [--json]\n",
    .description =
        "Gives statistics of an array or a slice of it, and draws it as a colour map. Of more\n"
        "than two axes it draws the middle plane. Complex numbers count by their magnitudes.\n",
    .examples = "  stowage show run.shelf u\n"
                "  stowage show run.shelf@41 u --slice 10,:,: --png u.png\n"
                "  stowage show run.shelf u --slice -1,::4,16:48\n",
    .flags = {{"slice", "SLICE", "indices, ranges and \"...\", as in NumPy"},
              {"png", "FILE", "draw into a PNG file, a pixel for each cell, not in the terminal"},
              JSON_FLAG},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
