/* Statistics of elements that come a part at a time. Complex ones count by their magnitudes. */
#ifndef COMMAND_STATISTICS_H
#define COMMAND_STATISTICS_H

#include "cells/fills.h"

/* Start from {0}. All but the counts are of the finite elements that are not missing, and
 * need at least one. */
typedef struct statistics {
    int64_t finite, nans, infinities, missing;
    long double least, greatest, mean;
    long double squares; /* of the deviations from the mean, summed */
} statistics;

void statistics_add(statistics *all, const stow_view *packed, const fills *markers);

/* Of the population, as NumPy's std() is. */
long double standard_deviation(const statistics *all);

#endif
