#include "core/base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { DETECTED = 1, AVX2 = 2, STREAMS_WELL = 4, AVX512 = 8 };

static bool is_wished(const char *isa) {
    const char *wish = getenv("STOW_ISA");
    return wish && strcmp(wish, isa) == 0;
}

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
    int features = DETECTED;
#ifdef STOW_HAVE_AVX2
    if (__builtin_cpu_supports("avx2")) features |= AVX2;
    if (__builtin_cpu_supports("avx512f") && !is_wished("avx2")) features |= AVX512;
    if (!is_model_85()) features |= STREAMS_WELL;
#endif
    if (is_wished("portable")) return DETECTED;
    if (is_wished("streamed")) return features | STREAMS_WELL;
    return is_wished("unstreamed") ? features & ~STREAMS_WELL : features;
}

static bool has(int feature) {
    static atomic_int known;
    if (!known) known = detect();
    return known & feature;
}

bool stow_use_avx2(void) { return has(AVX2); }
bool stow_use_avx512(void) { return has(AVX512); }
bool stow_use_streaming_stores(void) { return has(STREAMS_WELL); }
