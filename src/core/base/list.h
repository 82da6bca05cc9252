/* Growable arrays. A zeroed list is empty; free(list.items) disposes of one. */
#ifndef STOW_CORE_BASE_LIST_H
#define STOW_CORE_BASE_LIST_H

#include "core/base/error.h"

#include <stdlib.h>

#define STOW_LIST(type)                                                                            \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        int64_t count, capacity;                                                                   \
    }

/* Makes room for `wanted` items. False if memory ran out, and then nothing has changed. */
#define STOW_RESERVE(list, wanted)                                                                 \
    ((list)->items = stow_list_grow((list)->items, &(list)->capacity, wanted,                      \
                                    sizeof(__typeof__(*(list)->items))),                           \
     (list)->capacity >= (wanted))

/* Gives a status. */
#define STOW_APPEND(list, item)                                                                    \
    (STOW_RESERVE(list, (list)->count + 1) ? ((list)->items[(list)->count++] = (item), STOW_OK)    \
                                           : STOW_NO_MEMORY())

/* These two keep the order. Inserting needs room reserved beforehand. */
#define STOW_INSERT(list, at, item)                                                                \
    (stow_list_shift((list)->items, at, (at) + 1, (list)->count++,                                 \
                     sizeof(__typeof__(*(list)->items))),                                          \
     (list)->items[at] = (item))
#define STOW_DELETE(list, at)                                                                      \
    stow_list_shift((list)->items, (at) + 1, at, (list)->count--,                                  \
                    sizeof(__typeof__(*(list)->items)))

/* `item` points to each in turn. The list must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define STOW_FOR_EACH(item, list)                                                                  \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* qsort and bsearch, which may not be given the NULL of an empty list. */
#define STOW_SORT(list, compare)                                                                   \
    ((list)->count > 1 ? qsort((list)->items, (size_t)(list)->count,                               \
                               sizeof(__typeof__(*(list)->items)), compare)                        \
                       : (void)0)
#define STOW_SEARCH(list, key, compare)                                                            \
    ((list)->count > 0                                                                             \
         ? (__typeof__((list)->items))bsearch(key, (list)->items, (size_t)(list)->count,           \
                                              sizeof(__typeof__(*(list)->items)), compare)         \
         : NULL)

#define STOW_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For int64_t, and for structs that begin with one. */
static inline int stow_compare_numbers(const void *a, const void *b) {
    return STOW_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

typedef STOW_LIST(int) stow_ints;

void *stow_list_grow(void *items, int64_t *capacity, int64_t wanted, size_t item_bytes);
void stow_list_shift(void *items, int64_t from, int64_t to, int64_t count, size_t item_bytes);

/* Sorts and drops repeats. */
void stow_ints_make_set(stow_ints *list);

/* Called for each part or rank that a search finds. A failure ends the search. */
typedef stow_status stow_visitor(void *context, int member);

stow_visitor stow_append_member;   /* to a stow_ints */
stow_visitor stow_remember_member; /* in an int */

#endif
