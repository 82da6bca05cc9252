#include "cells/selection.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool skip(const char **text, const char *word) {
    *text += strspn(*text, " ");
    if (strncmp(*text, word, strlen(word)) != 0) return false;
    *text += strlen(word);
    return true;
}

/* STOW_NONE if there is no number. One that is too large is as good as the largest. */
static int64_t read_bound(const char **text) {
    char *end = NULL;
    int64_t number = strtoll(*text, &end, 10);
    if (end == *text) return STOW_NONE;
    *text = end;
    return number == STOW_NONE ? -INT64_MAX : number;
}

static bool read_slice(const char **text, stow_slice *slice) {
    int64_t start = read_bound(text);
    if (!skip(text, ":")) {
        *slice = stow_index(start);
        return start != STOW_NONE;
    }
    int64_t stop = read_bound(text), step = skip(text, ":") ? read_bound(text) : STOW_NONE;
    *slice = stow_range(start, stop, step == STOW_NONE ? 1 : step);
    return step != 0;
}

bool read_subscript(const char *text, subscript *out) {
    *out = (subscript){.ellipsis = -1};
    do {
        if (out->ellipsis < 0 && skip(&text, "..."))
            out->ellipsis = out->count;
        else if (out->count == STOW_MAX_DIMS || !read_slice(&text, &out->slices[out->count++]))
            return false;
    } while (skip(&text, ",") && *text);
    if (out->ellipsis < 0) out->ellipsis = out->count;
    return *text == '\0';
}

selection select_all(const stow_spec *spec) {
    selection all = {.ndim = spec->ndim};
    for (int a = 0; a < spec->ndim; a++) {
        all.step[a] = 1;
        all.count[a] = spec->shape[a];
    }
    return all;
}

stow_status select_cells(const stow_spec *spec, const subscript *wanted, selection *out) {
    stow_slice slices[STOW_MAX_DIMS] = {0};
    int whole = wanted->count < spec->ndim ? spec->ndim - wanted->count : 0;
    for (int a = 0, taken = 0; a < wanted->count + whole; a++) {
        bool is_elided = a >= wanted->ellipsis && a < wanted->ellipsis + whole;
        slices[a] = is_elided ? stow_all() : wanted->slices[taken++];
    }
    /* The library knows NumPy's rules, and with no strides a view of any shape needs one byte. */
    char byte = 0;
    stow_view part, view = {.data = &byte, .dtype = STOW_U8, .itemsize = 1, .ndim = spec->ndim};
    memcpy(view.shape, spec->shape, sizeof view.shape);
    stow_status status = stow_view_slice(&view, wanted->count + whole, slices, &part);
    *out = select_all(spec);
    for (int a = 0, kept = 0; status == STOW_OK && a < spec->ndim; a++) {
        out->is_index[a] = slices[a].is_index;
        if (slices[a].is_index) {
            out->first[a] = slices[a].start + (slices[a].start < 0 ? spec->shape[a] : 0);
            out->count[a] = 1;
        } else {
            out->first[a] = part.start[kept];
            out->count[a] = part.shape[kept++];
            if (out->count[a] > 1) out->step[a] = slices[a].step;
        }
    }
    return status;
}

int64_t selected_count(const selection *cells) {
    int64_t count = 1;
    for (int a = 0; a < cells->ndim; a++)
        if (cells->count[a] == 0) return 0;
    for (int a = 0; a < cells->ndim; a++) count *= cells->count[a];
    return count;
}

int selected_shape(const selection *cells, int64_t *shape) {
    int ndim = 0;
    for (int a = 0; a < cells->ndim; a++)
        if (!cells->is_index[a]) shape[ndim++] = cells->count[a];
    return ndim;
}

phrase selection_text(const stow_spec *spec, const selection *cells) {
    phrase out = {""};
    for (int a = 0; a < cells->ndim; a++) {
        int64_t first = cells->first[a], step = cells->step[a];
        int64_t stop = first + cells->count[a] * step;
        if (a > 0) extend(&out, ",");
        if (cells->is_index[a] || first != (step > 0 ? 0 : spec->shape[a] - 1))
            extend(&out, "%" PRId64, first);
        if (cells->is_index[a]) continue;
        extend(&out, ":");
        if (stop >= 0 && stop < spec->shape[a]) extend(&out, "%" PRId64, stop);
        if (step != 1) extend(&out, ":%" PRId64, step);
    }
    return out;
}
