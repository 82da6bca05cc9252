#include "cells/slabs.h"

#include "base/stopping.h"
#include "output/say.h"

#include <stdlib.h>

enum { SLAB_BYTES = 4 << 20 };

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t span(int64_t count, int64_t step) { return (count - 1) * imaxabs(step) + 1; }

void slabs_begin(slabs *s, const item *source, const selection *cells) {
    const stow_spec *spec = &source->info.spec;
    *s = (slabs){.source = source, .cells = *cells, .is_done = selected_count(cells) == 0};
    if (s->is_done) return;
    int64_t room = spec->itemsize < SLAB_BYTES ? SLAB_BYTES / spec->itemsize : 1, spanned = 1;
    bool has_steps = false;
    for (int position = spec->ndim - 1; position >= 0; position--) {
        int a = stored_axis(spec, position);
        s->extent[a] = smaller(cells->count[a], (room / spanned - 1) / imaxabs(cells->step[a]) + 1);
        spanned *= span(s->extent[a], cells->step[a]);
        if (s->extent[a] < cells->count[a]) room = spanned; /* which keeps the stored order */
        has_steps |= cells->step[a] != 1;
    }
    s->spanned = zeroed(spanned, (size_t)spec->itemsize);
    if (has_steps) s->picked = zeroed(spanned, (size_t)spec->itemsize);
}

static bool wrap(const stow_spec *spec, char *data, const int64_t *shape, stow_view *view) {
    return succeeded(
        stow_view_wrap(data, spec->dtype, spec->itemsize, spec->ndim, shape, spec->order, view));
}

static bool read_slab(slabs *s) {
    const stow_spec *spec = &s->source->info.spec;
    int64_t shape[STOW_MAX_DIMS] = {0}, spans[STOW_MAX_DIMS] = {0};
    stow_slice steps[STOW_MAX_DIMS];
    stow_box box = {0};
    for (int a = 0; a < spec->ndim; a++) {
        int64_t step = s->cells.step[a], first = s->cells.first[a] + s->next[a] * step;
        shape[a] = smaller(s->extent[a], s->cells.count[a] - s->next[a]);
        spans[a] = span(shape[a], step);
        box.lo[a] = step > 0 ? first : first + 1 - spans[a];
        box.hi[a] = box.lo[a] + spans[a];
        steps[a] = stow_range(STOW_NONE, STOW_NONE, step);
    }
    if (!wrap(spec, s->spanned, spans, &s->view) || !read_item(s->source, &box, &s->view))
        return false;
    stow_view stepped;
    return !s->picked || (succeeded(stow_view_slice(&s->view, spec->ndim, steps, &stepped)) &&
                          wrap(spec, s->picked, shape, &s->view) &&
                          succeeded(stow_view_copy(&s->view, &stepped)));
}

/* False if there is no further slab. */
static bool advance(slabs *s) {
    for (int position = s->cells.ndim - 1; position >= 0; position--) {
        int a = stored_axis(&s->source->info.spec, position);
        s->next[a] += s->extent[a];
        if (s->next[a] < s->cells.count[a]) return true;
        s->next[a] = 0;
    }
    return false;
}

bool slabs_next(slabs *s) {
    if (s->is_done) return false;
    s->has_failed = is_stopping() || !read_slab(s);
    for (int a = 0; a < s->cells.ndim; a++) s->view.start[a] = s->next[a];
    s->is_done = s->has_failed || !advance(s);
    return !s->has_failed;
}

bool slabs_end(slabs *s) {
    free(s->spanned);
    free(s->picked);
    return !s->has_failed;
}
