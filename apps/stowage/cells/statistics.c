#include "cells/statistics.h"

#include "base/element.h"

#include <math.h>

enum { BATCH = 1024 }; /* elements that stay in the cache for a second pass */

/* Summing deviations batch by batch loses nothing to a mean that is far from zero. */
static void add_finite(statistics *all, const long double *levels, int count) {
    long double sum = 0, squares = 0;
    long double least = all->finite ? all->least : levels[0];
    long double greatest = all->finite ? all->greatest : levels[0];
    for (int i = 0; i < count; i++) {
        if (levels[i] < least) least = levels[i];
        if (levels[i] > greatest) greatest = levels[i];
        sum += levels[i] - levels[0];
    }
    long double mean = levels[0] + sum / count, shift = mean - all->mean;
    for (int i = 0; i < count; i++) squares += (levels[i] - mean) * (levels[i] - mean);
    long double share = (long double)count / (long double)(all->finite + count);
    all->squares += squares + shift * shift * share * (long double)all->finite;
    all->mean += shift * share;
    all->finite += count;
    all->least = least;
    all->greatest = greatest;
}

void statistics_add(statistics *all, const stow_view *packed, const fills *markers) {
    const char *element = packed->data;
    for (int64_t left = stow_view_count(packed); left > 0;) {
        long double levels[BATCH];
        int count = 0;
        for (; left > 0 && count < BATCH; left--, element += packed->itemsize) {
            long double level = level_of(packed->dtype, element);
            if (is_fill(markers, level))
                all->missing++;
            else if (isfinite(level))
                levels[count++] = level;
            else if (isnan(level))
                all->nans++;
            else
                all->infinities++;
        }
        if (count > 0) add_finite(all, levels, count);
    }
}

long double standard_deviation(const statistics *all) {
    return sqrtl(all->squares / (long double)all->finite);
}
