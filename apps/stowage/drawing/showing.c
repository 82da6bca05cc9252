#include "drawing/showing.h"

#include "cells/slabs.h"
#include "output/say.h"

#include <string.h>

enum { LINES_OF_TEXT = 8, LONGEST_PNG_SIDE = 16384 };

bool read_slice_flag(const arguments *given, subscript *wanted) {
    const char *slice = flag_text(&given->line, "slice");
    *wanted = (subscript){0};
    if (!slice || read_subscript(slice, wanted)) return true;
    misuse(given, "--slice needs indices and ranges, such as 10,:,0:64:2, not \"%s\"", slice);
    return false;
}

bool apply_slice(const arguments *given, const subscript *wanted, showing *s) {
    if (select_cells(&s->it.info.spec, wanted, &s->cells) == STOW_OK) return true;
    misuse(given, "--slice does not fit \"%s\", which is %s: %s", s->it.name,
           type_text(&s->it.info.spec).text, stow_error_message());
    return false;
}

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
    fills markers = s->picture.markers = fills_of(&s->it);
    for (slabs_begin(&reader, &s->it, &s->cells); slabs_next(&reader);) {
        memcpy(s->value, reader.view.data, (size_t)reader.view.itemsize);
        statistics_add(&s->statistics, &reader.view, &markers);
        if (s->picture.levels) picture_add(&s->picture, &reader.view);
    }
    picture_finish(&s->picture);
    return slabs_end(&reader);
}

bool examine(showing *s, bool draws_on_screen) {
    picture_destroy(&s->picture);
    s->picture = (picture){0};
    s->statistics = (statistics){0};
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

static void print_statistics(const showing *s) {
    const statistics *all = &s->statistics;
    stow_dtype dtype = s->it.info.spec.dtype;
    say_part("count %" PRId64 ", NaN %" PRId64 ", infinite %" PRId64, selected_count(&s->cells),
             all->nans, all->infinities);
    if (all->missing > 0) say_part(", missing %" PRId64, all->missing);
    say("%s", "");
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

void print_showing(const showing *s, const char *clock, int64_t moment) {
    const stow_spec *spec = &s->it.info.spec;
    say_part("%s: %s, %s %" PRId64, s->it.name, type_text(spec).text, clock, moment);
    if (selected_count(&s->cells) != s->it.count)
        say_part(", slice %s", selection_text(spec, &s->cells).text);
    say("%s", "");
    if (spec->dtype == STOW_OPAQUE)
        say("count %" PRId64 "; opaque records have no statistics", selected_count(&s->cells));
    else if (s->is_single)
        say("value %s%s", element_text(spec->dtype, s->value).text,
            s->statistics.missing > 0 ? " (missing)" : "");
    else
        print_statistics(s);
    if (s->picture.levels) print_picture(s);
}
