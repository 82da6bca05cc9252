/* The choice of instruction set, made once at run time. */
#ifndef STOW_CORE_BASE_CPU_H
#define STOW_CORE_BASE_CPU_H

#include <stdbool.h>
#include <stdint.h>

/* False on a CPU without AVX2, and when the environment has STOW_ISA=portable. */
bool stow_use_avx2(void);

/* The same for AVX-512, which STOW_ISA=avx2 turns off too. */
bool stow_use_avx512(void);

/* False where ordinary stores, with their lines fetched ahead, fill memory faster than streaming
 * ones do. STOW_ISA=streamed or unstreamed overrides that. */
bool stow_use_streaming_stores(void);

/* `name` or, where it is built and can run, `name`_avx2; for the widest, `name`_avx512 before that.
 * AVX-512 may lower the clock for a while, which only long work repays. */
#ifdef STOW_HAVE_AVX2
#define STOW_BEST(name) (stow_use_avx2() ? name##_avx2 : (name))
#define STOW_WIDEST(name, is_long)                                                                 \
    ((is_long) && stow_use_avx512() ? name##_avx512 : STOW_BEST(name))
#else
#define STOW_BEST(name) (name)
#define STOW_WIDEST(name, is_long) ((void)(is_long), (name))
#endif

enum { STOW_LONG_BYTES = 65536 };

#define STOW_INLINE static inline __attribute__((always_inline))

/* An address to fetch ahead. It may lie outside every object, where no pointer may be computed. */
static inline void *stow_beyond(const void *address, int64_t bytes) {
    return (void *)((uintptr_t)address + (uintptr_t)bytes); /* NOLINT(performance-no-int-to-ptr) */
}

/* Starts to fetch a cache line for writing. x86 CPUs that lack the instruction pass over it. */
static inline void stow_claim_line(void *address) {
#if defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*(char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* For each turn of a loop that waits for another core. */
static inline void stow_relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
