#include "core/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static bool detect_avx2(void) {
    const char *wish = getenv("STOW_ISA");
    if (wish && strcmp(wish, "portable") == 0) return false;
#ifdef STOW_HAVE_AVX2
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

bool stow_use_avx2(void) {
    static atomic_int known = -1;
    if (known < 0) known = detect_avx2();
    return known;
}
