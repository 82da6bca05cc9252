#include "cells/fills.h"

#include "base/element.h"

#include <math.h>

/* A marker is often written as a float64 for an array of fewer digits. */
static long double as_stored(stow_dtype dtype, long double marker) {
    int digits = dtype == STOW_F32 ? 24 : dtype == STOW_F16 ? 11 : dtype == STOW_BF16 ? 8 : 0;
    if (digits == 0 || !isnormal(marker)) return marker;
    int shift = digits - 1 - ilogbl(marker);
    return ldexpl(rintl(ldexpl(marker, shift)), -shift);
}

fills fills_of(const item *it) {
    static const char *const keys[] = {"_FillValue", "missing_value"};
    stow_dtype dtype = it->info.spec.dtype;
    fills all = {0};
    for (int k = 0; k < 2 && it->shelf && !is_complex(dtype); k++) {
        stow_attr attr;
        if (stow_shelf_attr(it->shelf, it->name, keys[k], &attr) != STOW_OK) continue;
        for (int64_t i = 0; attr.dtype != STOW_TEXT && i < attr.count && all.count < MOST_FILLS;
             i++) {
            const char *marker = (const char *)attr.data + i * stow_dtype_size(attr.dtype);
            all.levels[all.count++] = as_stored(dtype, real_part(attr.dtype, marker));
        }
    }
    return all;
}
