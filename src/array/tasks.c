/* The task counter. Its handle is that of an array of one element, on rank 0. */
#include "array/array.h"

#include <stowage/access.h>

stow_status stow_tasks_create(stow_team *team, stow_tasks **out) {
    STOW_COLLECTIVE(team, __func__);
    stow_spec spec = {.dtype = STOW_I64,
                      .ndim = 1,
                      .shape = {1},
                      .splay.kind = STOW_SPLAY_EQUAL,
                      .global_access = true};
    stow_array *array = NULL;
    stow_status status = stow_array_make(stow_team_or_solo(team), &spec, out ? &array : NULL);
    if (out) *out = (stow_tasks *)array;
    return stow_explain(status, "cannot create the task counter");
}

void stow_tasks_destroy(stow_tasks *tasks) { stow_array_destroy((stow_array *)tasks); }

stow_status stow_tasks_take(stow_tasks *tasks, int64_t count, int64_t *first) {
    STOW_NEED(tasks);
    STOW_NEED(first);
    if (count < 0 || count > INT32_MAX)
        return STOW_FAIL(STOW_ERR_ARGUMENT,
                         "cannot take %" PRId64 " tasks at once; it may be 0 to 2^31 - 1", count);
    return stow_fetch_add((stow_array *)tasks, &(int64_t){0}, STOW_I64, &count, first);
}

stow_status stow_tasks_reset(stow_tasks *tasks) {
    STOW_NEED(tasks);
    return stow_fill((stow_array *)tasks, STOW_I64, &(int64_t){0});
}
