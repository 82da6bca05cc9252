/* AddressSanitizer cannot see inside a window unless it is told where the gaps are. */
#ifndef STOW_TEAM_POISON_H
#define STOW_TEAM_POISON_H

#if defined(__SANITIZE_ADDRESS__)
#define STOW_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STOW_ASAN 1
#endif
#endif

#ifdef STOW_ASAN
#include <sanitizer/asan_interface.h>
#define STOW_RED_ZONE 64
#define STOW_POISON(start, bytes) __asan_poison_memory_region(start, (size_t)(bytes))
#define STOW_UNPOISON(start, bytes) __asan_unpoison_memory_region(start, (size_t)(bytes))
#else
#define STOW_RED_ZONE 0
#define STOW_POISON(start, bytes) ((void)(start), (void)(bytes))
#define STOW_UNPOISON(start, bytes) ((void)(start), (void)(bytes))
#endif

#endif
