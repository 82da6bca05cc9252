#include "core/base/spans.h"

#include <string.h>

void stow_spans_add(stow_spans *spans, int64_t first, int64_t last) {
    if (first > last) return;
    int64_t(*bounds)[2] = spans->bounds;
    if (spans->count == STOW_MOST_SPANS) {
        bounds[1][0] = bounds[0][0];
        if (bounds[0][1] > bounds[1][1]) bounds[1][1] = bounds[0][1];
        memmove(bounds, bounds + 1, (size_t)--spans->count * sizeof *bounds);
    }
    int at = spans->count++;
    for (; at > 0 && bounds[at - 1][0] > first; at--)
        memcpy(bounds[at], bounds[at - 1], sizeof *bounds);
    bounds[at][0] = first;
    bounds[at][1] = last;
}

bool stow_spans_have(const stow_spans *spans, int64_t number) {
    for (int i = 0; i < spans->count; i++)
        if (spans->bounds[i][0] <= number && number <= spans->bounds[i][1]) return true;
    return false;
}
