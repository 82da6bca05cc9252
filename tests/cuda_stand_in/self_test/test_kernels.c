/* The interpreter of PTX. */
#include "bench.h"

#include <fenv.h>
#include <stdio.h>

/* The first 64 bits of a buffer of 12 bytes, which starts as zeros. */
static uint64_t result_of(const char *body, unsigned threads) {
    use_device(0);
    stow_cu_address out = new_buffer(12);
    OK(cuMemsetD8Async(out, 0, 12, NULL));
    launch_body(body, threads, out);
    OK(cuCtxSynchronize());
    uint64_t result = *(uint64_t *)contents_of(out);
    OK(cuMemFree_v2(out));
    return result;
}

#define IN_32(text) text " st.u32 [%out], %r0;"
#define IN_64(text) text " st.u64 [%out], %d0;"

static const struct {
    const char *body;
    uint64_t result;
} cases[] = {
    {IN_64("add.s32 %r1, -1, 2; sub.s32 %r1, %r1, 3; cvt.u64.u32 %d0, %r1;"), 0xfffffffe},
    {IN_64("mul.wide.s32 %d0, 0xffffffff, 3;"), (uint64_t)-3},
    {IN_64("mul.hi.s64 %d0, -2, 0x4000000000000001;"), (uint64_t)-1},
    {IN_32("rem.s32 %r0, 0x80000000, -1;"), 0},
    {IN_32("shr.s32 %r0, 0x80000000, 70;"), 0xffffffff},
    {IN_32("shf.l.wrap.b32 %r0, 0xf0000000, 1, 36;"), 0x1f},
    {IN_32("bfe.s32 %r0, 0xa0, 4, 4;"), 0xfffffffa},
    {IN_32("bfi.b32 %r0, 0x12, 0xffff, 4, 8;"), 0xf12f},
    {IN_32("prmt.b32 %r0, 0x80332211, 0x44, 0xb410;"), 0xff442211},
    {IN_32("sub.cc.u32 %r1, 1, 2; subc.u32 %r0, 5, 1;"), 3},
    {IN_64("{ .reg .b32 lo, %r0; mov.b64 {lo, %r0}, 0x100000002; mov.b64 %d0, {%r0, lo}; }"),
     0x200000001},
    {IN_32("setp.ltu.f32 %p0|%p1, 0f7FC00000, 0f00000000; selp.u32 %r0, 1, 2, %p1; @%p0 add.u32 "
           "%r0, %r0, 4;"),
     6},
    {IN_32("add.rn.f32 %r0, 0f7FC00001, 0f3F800000;"), 0x7fffffff},
    {IN_64("mul.rn.f64 %d0, 0d7FF8000000000001, 0d3FF0000000000000;"), 0xfff8000000000000},
    {IN_32("min.f32 %r0, 0f00000000, 0f80000000;"), 0x80000000},
    {IN_32("cvt.rn.f32.u32 %r0, 0x1000001;"), 0x4b800000},
    {IN_32("cvt.rp.f32.u32 %r0, 0x1000001;"), 0x4b800001},
    {IN_32("cvt.rz.f32.f64 %r0, 0d7FE0000000000000;"), 0x7f7fffff},
    {IN_32("cvt.rni.s32.f32 %r0, 0f40200000;"), 2},
    {IN_64("cvt.rzi.s64.f64 %d0, 0d43E0000000000000;"), INT64_MAX},
    {IN_32("cvt.rzi.u32.f32 %r0, 0fBF800000;"), 0},
    {IN_32("cvt.sat.s8.s32 %r0, -300;"), 0xffffff80},
    {IN_32(".local .b8 x[1]; mov.u64 %d1, x; cvta.local.u64 %d1, %d1; ld.s8 %r0, [%d1];"),
     0xffffffa5},
    {IN_32("st.v2.u32 [%out], {5, 0}; atom.global.min.s32 %r1, [%out], -1; ld.u32 %r0, [%out]; "
           "add.s32 %r0, %r0, %r1;"),
     4}};

TEST(instructions_give_a_gpus_bits_however_the_host_rounds) {
    fesetround(FE_UPWARD);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        uint64_t result = result_of(cases[i].body, 1);
        assert_that(result == cases[i].result, "%s gave %#" PRIx64, cases[i].body, result);
    }
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
}

/* Each thread adds up what a neighbour wrote. Its own index passes the barrier in local memory. */
static uint64_t sum_of_neighbours(const char *barrier) {
    char body[1024];
    snprintf(body, sizeof body,
             ".shared .align 4 .b8 all[1024]; .local .u32 own; st.local.u32 [own], %%t;"
             "mov.u64 %%d0, all; mad.wide.u32 %%d1, %%t, 4, %%d0; st.shared.u32 [%%d1], %%t; %s"
             "ld.local.u32 %%r0, [own]; setp.eq.u32 %%p0, %%r0, 0; @%%p0 ret;"
             "ld.shared.u32 %%r1, [%%d1+-4]; add.u32 %%r1, %%r1, %%r0; red.add.u32 [%%out], %%r1;",
             barrier);
    return result_of(body, 256);
}

TEST(a_missing_barrier_shows) {
    assert_int_equal(sum_of_neighbours("bar.sync 0;"), 255 * 255);
    assert_int_not_equal(sum_of_neighbours(""), 255 * 255);
}

static const char *faulty_body;

static void run_faulty_body(void) { result_of(faulty_body, 2); }

TEST(faults_abort) {
    static const char *const faults[][2] = {
        {"setp.eq.u32 %p0, %t, 0; @%p0 bra A; bar.sync 0; ret; A: bar.sync 0;", "barriers"},
        {"ld.global.v2.u32 {%r0, %r1}, [%out+4];", "misaligned"},
        {"ld.global.u64 %d0, [%out+8];", "near the end"},
        {"st.global.u8 [%out+-1], 0;", "no allocation"},
        {".shared .u32 x[2]; ld.shared.u32 %r0, [x+8];", "no allocation"},
        {".shared .u32 x; cvta.shared.u64 %d0, x; ld.global.u32 %r0, [%d0];", "state space"},
        {"div.approx.f32 %r0, %r1, %r2;", "div.approx.f32 is not imitated"}};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        faulty_body = faults[i][0];
        assert_aborts(run_faulty_body, faults[i][1]);
    }
}

static void free_under_a_launch(void) {
    use_device(0);
    stow_cu_address buffer = new_buffer(8);
    launch_body("", 1, buffer + 4);
    cuMemFree_v2(buffer);
}

TEST(freeing_what_a_launch_was_given_aborts) { assert_aborts(free_under_a_launch, "still uses"); }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_give_a_gpus_bits_however_the_host_rounds),
        cmocka_unit_test(a_missing_barrier_shows), cmocka_unit_test(faults_abort),
        cmocka_unit_test(freeing_what_a_launch_was_given_aborts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
