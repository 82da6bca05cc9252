#include "core/copy/stamp.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { SEAL = 3, MAGIC = 0x53746f77, REMEMBERED_LEASES = 1024 };

_Static_assert(sizeof(stow_stamp) == SEAL * sizeof(int64_t), "a stamp ends where its seal starts");

static struct {
    _Atomic uint64_t lease;
    stow_text why;
} ended[REMEMBERED_LEASES];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int64_t seal_of(const stow_view *view) {
    uint32_t sum = (uint32_t)(uintptr_t)view->data;
    for (int a = 0; a < view->ndim; a++) sum = sum * 1000003U + (uint32_t)view->shape[a];
    return (int64_t)MAGIC << 32 | sum;
}

static bool is_stamped(const stow_view *view) { return view->reserved[SEAL] >> 32 == MAGIC; }

void stow_stamp_write(stow_view *view, const stow_stamp *stamp) {
    static const stow_stamp blank;
    memcpy(view->reserved, stamp, sizeof *stamp);
    view->reserved[SEAL] = memcmp(stamp, &blank, sizeof blank) != 0 ? seal_of(view) : 0;
}

stow_stamp stow_stamp_read(const stow_view *view) {
    stow_stamp stamp = {0};
    if (!is_stamped(view)) return stamp;
    if (view->reserved[SEAL] == seal_of(view))
        memcpy(&stamp, view->reserved, sizeof stamp);
    else
        memset(stamp.margin, STOW_ANY_MARGIN, sizeof stamp.margin);
    return stamp;
}

stow_status stow_stamp_check(const stow_view *view) {
    if (!is_stamped(view)) return STOW_CHECK_RESERVED(view, "a view");
    const uint64_t lease = stow_stamp_read(view).lease, slot = lease % REMEMBERED_LEASES;
    if (lease == 0 || ended[slot].lease != lease) return STOW_OK;
    pthread_mutex_lock(&mutex);
    stow_set_message("the view was taken before %s", ended[slot].why.text);
    pthread_mutex_unlock(&mutex);
    return STOW_ERR_STATE;
}

uint64_t stow_lease_begin(void) {
    static _Atomic uint64_t leases;
    return ++leases;
}

void stow_lease_end(uint64_t lease, const char *why) {
    const uint64_t slot = lease % REMEMBERED_LEASES;
    pthread_mutex_lock(&mutex);
    snprintf(ended[slot].why.text, sizeof ended[slot].why.text, "%s", why);
    ended[slot].lease = lease;
    pthread_mutex_unlock(&mutex);
}
