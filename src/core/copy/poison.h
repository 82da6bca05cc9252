/* What checked mode does with a view's elements: marks them as unset, and notices a change. */
#ifndef STOW_CORE_COPY_POISON_H
#define STOW_CORE_COPY_POISON_H

#include <stowage/view.h>

/* Integers get 0xA5 in every byte, bools 1, and the rest 0xFF, which is a NaN in every format. */
void stow_view_poison(const stow_view *view);

/* Of its first element. Never for short integers, which may hold that by chance. */
bool stow_view_starts_poisoned(const stow_view *view);

bool stow_view_is_zero(const stow_view *view);

uint64_t stow_view_hash(const stow_view *view, uint64_t seed);

#endif
