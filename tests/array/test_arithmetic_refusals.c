/* Bad arithmetic: every rank must get the same status and the reason, and nothing is written. Needs
 * four ranks. Where only one rank errs, it is the last. */
#include "support/arrays.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>
#include <stowage/stowage.h>

#define assert_bad(call, ...) assert_refused(call, STOW_ERR_ARGUMENT, __VA_ARGS__)
#define assert_mismatch(call, ...) assert_refused(call, STOW_ERR_MISMATCH, __VA_ARGS__)

/* SQUARE(dtype, more members...) */
#define SQUARE(...) ((stow_spec){.ndim = 2, .shape = {80, 80}, .dtype = __VA_ARGS__})

enum { MOST_WATCHED = 8 };

static stow_array *watched[MOST_WATCHED];
static stow_view models[MOST_WATCHED];
static int watched_count;

/* An array of random bytes, which must still be there at assert_nothing_was_written(). */
static stow_array *watch(stow_spec spec) {
    stow_array *array = create_array(world.team, spec);
    stow_view type = {
        .dtype = spec.dtype, .ndim = spec.ndim, .shape = {spec.shape[0], spec.shape[1]}};
    type.itemsize = stow_array_spec(array)->itemsize;
    random_seed((uint64_t)watched_count);
    models[watched_count] = random_model(type);
    paint_margin(&world, array);
    load_array(array, &models[watched_count]);
    return watched[watched_count++] = array;
}

static void assert_nothing_was_written(void) {
    for (int i = 0; i < watched_count; i++) {
        assert_array_holds(watched[i], &models[i]);
        stow_array_destroy(watched[i]);
        free(models[i].data);
    }
    watched_count = 0;
}

TEST(null_arguments_are_refused) {
    stow_array *x = watch(SQUARE(STOW_C64)), *y = watch(SQUARE(STOW_C64));
    const double two[2] = {2, 0}, *lost = is_last() ? NULL : two;
    assert_bad(stow_scale(NULL, 2), "cannot scale", "x is NULL");
    assert_bad(stow_axpby(NULL, 2, x, 2), "cannot add", "y is NULL");
    assert_bad(stow_convert(NULL, x), "cannot convert", "to is NULL");
    assert_bad(stow_axpby(y, 2, is_last() ? NULL : x, 2), "NULL", "on rank 3");
    assert_bad(stow_convert(y, is_last() ? NULL : x), "NULL", "on rank 3");
    assert_bad(stow_scale_complex(x, lost), "factor is NULL", "on rank 3");
    assert_bad(stow_axpby_complex(y, lost, x, two), "factor is NULL", "on rank 3");
    assert_bad(stow_axpby_complex(y, two, x, lost), "factor is NULL", "on rank 3");
    assert_nothing_was_written();
}

TEST(arrays_must_match) {
    stow_array *y = watch(SQUARE(STOW_F64)), *single = watch(SQUARE(STOW_F32));
    stow_array *narrow = watch((stow_spec){.dtype = STOW_F64, .ndim = 2, .shape = {80, 79}});
    stow_array *flat = watch((stow_spec){.dtype = STOW_F64, .ndim = 1, .shape = {6400}});
    stow_array *stranger = create_array(NULL, SQUARE(STOW_F64));
    assert_mismatch(stow_axpby(y, 1, single, 1), "float32", "float64", "stow_convert()");
    assert_mismatch(stow_axpby(y, 1, narrow, 1), "(80, 79)", "(80, 80)");
    assert_mismatch(stow_convert(single, flat), "(6400)", "(80, 80)");
    assert_mismatch(stow_axpby(y, 1, stranger, 1), "different teams");
    assert_mismatch(stow_convert(single, stranger), "different teams");
    stow_array_destroy(stranger);
    assert_nothing_was_written();
}

TEST(elements_must_suit_the_call) {
    stow_array *real = watch(SQUARE(STOW_F64)), *pairs = watch(SQUARE(STOW_C64));
    stow_array *flags = watch(SQUARE(STOW_BOOL)),
               *records = watch(SQUARE(STOW_OPAQUE, .itemsize = 8));
    stow_array *longer = watch(SQUARE(STOW_OPAQUE, .itemsize = 9));
    assert_bad(stow_scale(flags, 0), "bool", "not numbers");
    assert_bad(stow_axpby(records, 1, records, 1), "opaque[8]", "not numbers");
    assert_mismatch(stow_convert(real, pairs), "complex64", "cannot become float64");
    assert_mismatch(stow_convert(real, records), "opaque", "cannot become");
    assert_mismatch(stow_convert(records, real), "cannot become opaque");
    assert_mismatch(stow_convert(records, longer), "opaque[8]", "opaque[9]");
    assert_nothing_was_written();
}

TEST(factors_must_suit_the_dtype) {
    stow_array *x = watch(SQUARE(STOW_U8)), *y = watch(SQUARE(STOW_U8));
    assert_bad(stow_scale(x, is_last() ? 2.5 : 2), "uint8 cannot hold the factor 2.5", "on rank 3");
    assert_bad(stow_axpby(y, 256, x, 1), "factor 256");
    assert_bad(stow_axpby(y, 1, x, -1), "factor -1");
    assert_bad(stow_scale_complex(x, (double[]){2, 1}), "imaginary");
    assert_nothing_was_written();
}

TEST(ranks_must_agree) {
    stow_array *x = watch(SQUARE(STOW_C128)), *y = watch(SQUARE(STOW_C128));
    stow_array *single = watch(SQUARE(STOW_C64));
    assert_mismatch(stow_scale(x, 2 + is_last()), "disagree", "the factors");
    assert_mismatch(stow_scale_complex(x, (double[]){2, is_last()}), "the factors");
    assert_mismatch(stow_axpby(y, 2, x, is_last()), "the factors");
    assert_mismatch(stow_scale(is_last() ? x : y, 2), "disagree", "the arrays");
    assert_mismatch(stow_axpby(y, 2, is_last() ? y : x, 1), "the arrays");
    assert_mismatch(stow_convert(y, is_last() ? single : x), "the arrays");
    assert_nothing_was_written();
}

TEST(arrays_must_be_idle) {
    stow_array *busy = create_array(world.team, SQUARE(STOW_F64, .axis = {STOW_PERIODIC(1)}));
    stow_array *other = watch(SQUARE(STOW_F64));
    assert_ok(stow_ghosts_begin(busy));
    assert_refused(stow_scale(busy, 2), STOW_ERR_STATE, "has begun");
    assert_refused(stow_axpby(other, 1, busy, 0), STOW_ERR_STATE, "has begun");
    assert_refused(stow_convert(other, busy), STOW_ERR_STATE, "has begun");
    assert_refused(stow_convert(busy, other), STOW_ERR_STATE, "has begun");
    assert_ok(stow_ghosts_end(busy));
    stow_array_destroy(busy);
    assert_nothing_was_written();
}

/* The cell lies beyond the first batch of its owner, in either order. */
static void convert_one_misfit(stow_spec source, double misfit, const char *words) {
    stow_array *from = create_array(world.team, source), *to = watch(SQUARE(STOW_I16));
    stow_view local = stow_array_local(from);
    FOR_EACH_CELL(at, 2, box_of_view(&local)) {
        if (at.index[0] == 77 && at.index[1] == 78)
            *(double *)element_at(&local, at.index) = misfit;
    }
    assert_bad(stow_convert(to, from), words, "at index (77, 78)");
    stow_array_destroy(from);
    assert_nothing_was_written();
}

TEST(one_value_that_does_not_fit_stops_all_ranks) {
    convert_one_misfit(SQUARE(STOW_F64), 32768, "int16 cannot hold 32768,");
    convert_one_misfit(SQUARE(STOW_F64, .order = STOW_COLUMN_MAJOR), NAN, "nan");
    convert_one_misfit(SQUARE(STOW_F64, .grain = STOW_GRAIN_NODE), -INFINITY, "-inf");
    convert_one_misfit(SQUARE(STOW_F64, .splay.kind = STOW_SPLAY_CLONE), -32769.5, "-32769.5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_arguments_are_refused),
        cmocka_unit_test(arrays_must_match),
        cmocka_unit_test(elements_must_suit_the_call),
        cmocka_unit_test(factors_must_suit_the_dtype),
        cmocka_unit_test(ranks_must_agree),
        cmocka_unit_test(arrays_must_be_idle),
        cmocka_unit_test(one_value_that_does_not_fit_stops_all_ranks),
    };
    return RUN_ON_ALL_RANKS(tests);
}
