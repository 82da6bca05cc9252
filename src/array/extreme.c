/* Minima and maxima. Elements become integer keys, of which the largest wins, so one search serves
 * every dtype and both directions, and 64-bit integers are compared exactly. */
#include "array/batch.h"
#include "core/dtype.h"
#include "team/agree.h"

#include <fenv.h>
#include <math.h>
#include <stowage/reduce.h>
#include <string.h>

#define NAN_KEY INT64_MAX
#define INFINITY_KEY ((int64_t)0x7ff << 52)
#define NOWHERE INT64_MAX

typedef enum goal { LARGEST, SMALLEST, LARGEST_MAGNITUDE } goal;

typedef struct search {
    const stow_array *array;
    goal goal;
    int64_t key;
    int64_t place; /* twice the row-major position, plus one if the element is -0 */
    stow_batches batches;
    int64_t keys[STOW_EXACT_BATCH];
    const double *values; /* of the batch; NULL if its keys are integers themselves */
} search;

static bool has_integer_keys(const search *s) {
    stow_dtype dtype = s->array->spec.dtype;
    return s->goal != LARGEST_MAGNITUDE && (dtype == STOW_I64 || dtype == STOW_U64);
}

/* Turns a 64-bit integer into its key, and back. */
static int64_t integer_key_mask(const search *s) {
    return (s->array->spec.dtype == STOW_U64 ? INT64_MIN : 0) ^ (s->goal == SMALLEST ? -1 : 0);
}

static int64_t key_of(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int64_t magnitude = bits & INT64_MAX;
    return magnitude > INFINITY_KEY ? NAN_KEY : bits < 0 ? -magnitude : magnitude;
}

static double value_of(int64_t key) {
    if (key == NAN_KEY) return NAN;
    int64_t magnitude = stow_abs64(key);
    double value;
    memcpy(&value, &magnitude, sizeof value);
    return key < 0 ? -value : value;
}

static void make_keys(search *s) {
    int64_t count = s->batches.count, *keys = s->keys;
    const double *v = s->values = has_integer_keys(s) ? NULL : stow_batches_doubles(&s->batches);
    if (!v) {
        const int64_t *integers = s->batches.elements, mask = integer_key_mask(s);
        for (int64_t i = 0; i < count; i++) keys[i] = integers[i] ^ mask;
    } else if (stow_dtype_is_complex(s->batches.dtype)) {
        for (int64_t i = 0; i < count; i++) keys[i] = key_of(hypot(v[2 * i], v[2 * i + 1]));
    } else if (s->goal == LARGEST_MAGNITUDE) {
        for (int64_t i = 0; i < count; i++) keys[i] = key_of(fabs(v[i]));
    } else {
        for (int64_t i = 0; i < count; i++) keys[i] = key_of(s->goal == SMALLEST ? -v[i] : v[i]);
    }
}

static int64_t place_of(const search *s, int64_t in_batch) {
    const stow_view *local = &s->array->local;
    int64_t index[STOW_MAX_DIMS] = {0};
    stow_unravel(local->ndim, local->shape, s->array->spec.order,
                 s->batches.cursor.position - s->batches.count + in_batch, index);
    for (int a = 0; a < local->ndim; a++) index[a] += local->start[a];
    bool negative_zero = s->values && s->keys[in_batch] == 0 && signbit(s->values[in_batch]);
    return 2 * stow_ravel(local->ndim, s->array->spec.shape, STOW_ROW_MAJOR, index) + negative_zero;
}

static void search_batch(search *s) {
    make_keys(s);
    int64_t best = INT64_MIN;
    for (int64_t i = 0; i < s->batches.count; i++) best = stow_max64(best, s->keys[i]);
    if (best < s->key) return;
    if (best > s->key) s->place = NOWHERE;
    s->key = best;
    /* In row-major order the first one met is the first; in column-major order any may be. */
    bool first_wins = s->array->spec.order == STOW_ROW_MAJOR || s->goal == LARGEST_MAGNITUDE;
    for (int64_t i = 0; i < s->batches.count && !(first_wins && s->place != NOWHERE); i++)
        if (s->keys[i] == best) s->place = stow_min64(s->place, place_of(s, i));
}

static stow_status find_best_key(search *s) {
    s->key = INT64_MIN;
    s->place = NOWHERE;
    stow_batches_start(&s->batches, s->array, s->array->spec.order);
    while (stow_batches_next(&s->batches)) search_batch(s);
    STOW_TRY(stow_batches_end(&s->batches));
    int64_t mine = s->key;
    STOW_TRY(stow_team_reduce(s->array->team, &s->key, 1, MPI_MAX));
    if (mine != s->key) s->place = NOWHERE;
    if (s->goal == LARGEST_MAGNITUDE) return STOW_OK;
    return stow_team_reduce(s->array->team, &s->place, 1, MPI_MIN);
}

static stow_extreme decode(const search *s) {
    const stow_spec *spec = &s->array->spec;
    stow_extreme found = {0};
    if (s->goal == LARGEST_MAGNITUDE) {
        found.value = value_of(stow_max64(s->key, 0));
        return found;
    }
    stow_unravel(spec->ndim, spec->shape, STOW_ROW_MAJOR, s->place / 2, found.index);
    if (has_integer_keys(s)) {
        found.exact.i64 = s->key ^ integer_key_mask(s);
        found.value = spec->dtype == STOW_U64 ? (double)found.exact.u64 : (double)found.exact.i64;
        return found;
    }
    int64_t key = s->goal == SMALLEST && s->key != NAN_KEY ? -s->key : s->key;
    found.value = s->place % 2 ? -0.0 : value_of(key);
    if (spec->dtype < STOW_F16) found.exact.i64 = (int64_t)found.value;
    return found;
}

static stow_status find(const stow_array *array, goal wanted, stow_extreme *found) {
    STOW_TIME_AS(array->team, STOW_REDUCING, 1);
    stow_profile_bytes(array->team, STOW_REDUCING, stow_array_own_bytes(array));
    search s;
    s.array = array;
    s.goal = wanted;
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    stow_status status = find_best_key(&s);
    if (status == STOW_OK) status = STOW_CHECK_OUT(found);
    if (status == STOW_OK) *found = decode(&s);
    fesetenv(&callers);
    return status;
}

static stow_status find_extreme(const stow_array *array, goal wanted, const char *name,
                                stow_extreme *found) {
    STOW_TRY(stow_check_numeric(array, false, name));
    if (stow_shape_count(array->spec.ndim, array->spec.shape) == 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%s: the array of %s is empty", name,
                         STOW_TYPE_TEXT(&array->spec));
    return find(array, wanted, found);
}

stow_status stow_min(const stow_array *array, stow_extreme *min) {
    return find_extreme(array, SMALLEST, __func__, min);
}

stow_status stow_max(const stow_array *array, stow_extreme *max) {
    return find_extreme(array, LARGEST, __func__, max);
}

stow_status stow_largest_magnitude(const stow_array *array, double *largest) {
    stow_extreme found;
    STOW_TRY(find(array, LARGEST_MAGNITUDE, &found));
    STOW_TRY(STOW_CHECK_OUT(largest));
    *largest = found.value;
    return STOW_OK;
}
