#include "core/base/cpu.h"

#include "core/base/settings.h"

#include <stdatomic.h>

enum { DETECTED = 1, AVX2 = 2, STREAMS_WELL = 4, AVX512 = 8 };

/* AVX-512 is the widest that there is, so a limit to it is no limit. */
enum { ISA_AUTO, ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_STREAMED, ISA_UNSTREAMED };

static stow_status read_isa(int *isa) {
    *isa = ISA_AUTO;
    return stow_read_choice("STOW_ISA", "auto|portable|avx2|avx512|streamed|unstreamed", isa);
}

stow_status stow_settings_check(void) { return read_isa(&(int){0}); }

#ifdef STOW_HAVE_AVX2
#include <cpuid.h>

/* Family 6, model 85: Skylake to Cooper Lake, whose cores have few streaming stores under way at
 * once. Older compilers do not know those names. */
static bool is_model_85(void) {
    unsigned signature = 0, b = 0, c = 0, d = 0;
    return __get_cpuid(1, &signature, &b, &c, &d) && (signature & 0x0fff0ff0) == 0x50650;
}
#endif

static int detect(void) {
    int features = DETECTED, isa = ISA_AUTO;
    (void)read_isa(&isa); /* stow_settings_check() reports a failure */
#ifdef STOW_HAVE_AVX2
    if (__builtin_cpu_supports("avx2")) features |= AVX2;
    if (__builtin_cpu_supports("avx512f") && isa != ISA_AVX2) features |= AVX512;
    if (!is_model_85()) features |= STREAMS_WELL;
#endif
    if (isa == ISA_PORTABLE) return DETECTED;
    if (isa == ISA_STREAMED) return features | STREAMS_WELL;
    return isa == ISA_UNSTREAMED ? features & ~STREAMS_WELL : features;
}

static bool has(int feature) {
    static atomic_int known;
    if (!known) known = detect();
    return known & feature;
}

bool stow_use_avx2(void) { return has(AVX2); }
bool stow_use_avx512(void) { return has(AVX512); }
bool stow_use_streaming_stores(void) { return has(STREAMS_WELL); }
