/* The choice of intervals, against known values and a simulation of a run that fails at random. */
#include "job/intervals.h"
#include "support/check.h"
#include "support/random.h"

#include <math.h>

#define DAY 86400.0
static const stow_cost absent = {.stall = INFINITY};

static stow_intervals choose(double mtbf, stow_cost shared, stow_cost local) {
    return stow_intervals_choose(mtbf, (stow_cost[]){shared, local});
}

static void assert_chosen(stow_intervals got, double shared, double local) {
    const double wanted[] = {shared, local};
    for (int tier = 0; tier < STOW_TIERS; tier++)
        assert_that(got.of[tier] == wanted[tier] || fabs(got.of[tier] / wanted[tier] - 1) < 1e-3,
                    "tier %d has %g s, not %g s", tier, got.of[tier], wanted[tier]);
}

TEST(one_tier) {
    assert_chosen(choose(DAY, (stow_cost){0.01, 0}, absent), sqrt(0.02 * DAY), INFINITY);
    assert_chosen(choose(DAY, (stow_cost){300, 0}, absent), 7001, INFINITY);
    assert_chosen(choose(100, (stow_cost){300, 0}, absent), 100, INFINITY);
    assert_chosen(choose(DAY, (stow_cost){1, 2000}, absent), 1999, INFINITY);
    assert_chosen(choose(INFINITY, (stow_cost){1, 0}, (stow_cost){0.1, 0}), INFINITY, INFINITY);
}

TEST(what_is_not_measured_is_tried_early) {
    const stow_cost unknown = {0};
    assert_chosen(choose(DAY, unknown, absent), 864, INFINITY);
    assert_chosen(choose(DAY, unknown, unknown), 864, 432);
    assert_chosen(choose(DAY, (stow_cost){300, 0}, unknown), 7001, 432);
    assert_chosen(choose(DAY, unknown, (stow_cost){0.01, 0}), 864, 45.08);
}

TEST(a_local_tier_that_is_hardly_cheaper_is_not_used) {
    for (int stall = 200; stall <= 400; stall += 100)
        assert_chosen(choose(DAY, (stow_cost){300, 0}, (stow_cost){stall, 0}), 7001, INFINITY);
}

static double uniform(void) { return ((double)(random_bits() >> 11) + 0.5) * 0x1p-53; }

/* The share of the time that is lost, always over the same failures. */
static double simulate(double mtbf, const double stalls[STOW_TIERS], stow_intervals intervals) {
    double total = 0, shared_work = 0, local_work = 0;
    random_seed(1);
    for (int failure = 0; failure < 4000; failure++) {
        double left = -mtbf * log(uniform());
        total += left;
        while (true) {
            const double to_shared = shared_work + intervals.of[STOW_TIER_SHARED] - local_work;
            const bool is_shared = to_shared <= intervals.of[STOW_TIER_LOCAL];
            const double work = fmin(to_shared, intervals.of[STOW_TIER_LOCAL]);
            left -= work + stalls[is_shared ? STOW_TIER_SHARED : STOW_TIER_LOCAL];
            if (left < 0) break;
            local_work += work;
            if (is_shared) shared_work = local_work;
        }
        if (uniform() < STOW_SEVERE_SHARE) local_work = shared_work;
    }
    return 1 - local_work / total;
}

TEST(no_other_intervals_lose_much_less) {
    static const double cases[][STOW_TIERS] = {{300, INFINITY}, {5000, INFINITY}, {300, 5},
                                               {2000, 20},      {300, 60},        {300, 250}};
    static const double factors[] = {0.25, 0.5, 1, 2, 4};
    for (int c = 0; c < COUNT_OF(cases); c++) {
        const double *stalls = cases[c];
        const stow_intervals got =
            choose(DAY, (stow_cost){stalls[0], 0}, (stow_cost){stalls[1], 0});
        const double lost = simulate(DAY, stalls, got), local = sqrt(2 * stalls[1] * DAY);
        for (int s = 0; s < COUNT_OF(factors); s++)
            for (int l = 0; l <= COUNT_OF(factors); l++) {
                const stow_intervals other = {
                    {factors[s] * got.of[STOW_TIER_SHARED],
                     l < COUNT_OF(factors) ? factors[l] * local : INFINITY}};
                const double theirs = simulate(DAY, stalls, other);
                assert_that(lost < 1.1 * theirs, "case %d loses %g, but %g with %g s and %g s", c,
                            lost, theirs, other.of[0], other.of[1]);
            }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_tier), cmocka_unit_test(what_is_not_measured_is_tried_early),
        cmocka_unit_test(a_local_tier_that_is_hardly_cheaper_is_not_used),
        cmocka_unit_test(no_other_intervals_lose_much_less)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
