#include "access/elements.h"

#include "support/cells.h"
#include "support/numbers.h"
#include "support/random.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the model holds 64-bit integers in long doubles");

typedef struct number {
    long double re, im;
} number;

static bool is_signed(stow_dtype dtype) { return dtype >= STOW_I8 && dtype <= STOW_I64; }
static bool is_integer(stow_dtype dtype) { return dtype >= STOW_I8 && dtype <= STOW_U64; }
static int bits_of(stow_dtype dtype) { return 8 * (int)stow_dtype_size(dtype); }

bool is_complex(stow_dtype dtype) { return dtype == STOW_C64 || dtype == STOW_C128; }

bool is_ordered(stow_dtype dtype) {
    return is_integer(dtype) || dtype == STOW_F32 || dtype == STOW_F64;
}

static number load(stow_dtype dtype, const void *element) {
    union {
        uint64_t word;
        float floats[2];
        double doubles[2];
    } as = {.doubles = {0, 0}};
    memcpy(&as, element, (size_t)stow_dtype_size(dtype));
    if (dtype == STOW_F32 || dtype == STOW_C64) return (number){as.floats[0], as.floats[1]};
    if (dtype == STOW_F64 || dtype == STOW_C128) return (number){as.doubles[0], as.doubles[1]};
    bool is_negative = is_signed(dtype) && as.word >> (bits_of(dtype) - 1);
    return (number){(long double)as.word - (is_negative ? ldexpl(1, bits_of(dtype)) : 0), 0};
}

static void store(stow_dtype dtype, number n, void *element) {
    store_number(dtype, n.re < 0 ? (int64_t)n.re : (int64_t)(uint64_t)n.re, (int64_t)n.im, element);
}

void randomise_element(const stow_view *type, void *element) {
    if (is_integer(type->dtype)) {
        int64_t whole = (int64_t)random_bits();
        if (!one_in(8)) whole >>= 64 - random_between(1, bits_of(type->dtype));
        if (!is_signed(type->dtype) && whole < 0 && !one_in(8)) whole = ~whole;
        store_number(type->dtype, whole, 0, element);
    } else if (is_ordered(type->dtype) || is_complex(type->dtype)) {
        int64_t half = random_between(-5000, 5000);
        store_number(type->dtype, 2 * half, 2 * random_between(-5000, 5000), element);
    } else {
        random_bytes(element, type->itemsize);
        if (type->dtype == STOW_BOOL) *(uint8_t *)element &= 1;
    }
}

void randomise_elements(const stow_view *view) {
    FOR_EACH_CELL(at, view->ndim, box_of_view(view)) {
        randomise_element(view, element_at(view, at.index));
    }
}

void random_scale(stow_dtype dtype, double scale[2]) {
    scale[0] = (double)random_between(is_integer(dtype) && !is_signed(dtype) ? 0 : -4, 4);
    scale[1] = is_complex(dtype) && one_in(2) ? (double)random_between(-4, 4) / 2 : 0;
    if (!is_integer(dtype)) scale[0] /= 2;
}

long double magnitude(stow_dtype dtype, const void *element, const double scale[2]) {
    number n = load(dtype, element);
    return (fabsl(n.re) + fabsl(n.im)) * (fabs(scale[0]) + fabs(scale[1]));
}

long double exact_range(stow_dtype dtype) {
    if (is_integer(dtype)) return ldexpl(1, bits_of(dtype) - is_signed(dtype)) - 1;
    return ldexpl(1, FLT_MANT_DIG);
}

void update_element(stow_dtype dtype, stow_op op, const double scale[2], void *element,
                    const void *value) {
    number y = load(dtype, element), x = load(dtype, value);
    if (op == STOW_OP_SUM) {
        y.re += scale[0] * x.re - scale[1] * x.im;
        y.im += scale[0] * x.im + scale[1] * x.re;
    } else if (op == STOW_OP_MIN ? x.re < y.re : x.re > y.re) {
        y = x;
    }
    store(dtype, y, element);
}
