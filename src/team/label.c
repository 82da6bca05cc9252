#include "team/label.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { KEPT_HANDLES = 1024 };

void stow_refuse_destroyed(const char *call, const stow_handle_label *label) {
    stow_set_message("rank %d calls %s on %s, which has been destroyed", label->rank, call,
                     label->text);
    stow_abort(NULL, 0);
}

void stow_retire(void *handle, stow_handle_label *label) {
    static void *_Atomic kept[KEPT_HANDLES];
    static _Atomic uint64_t count;
    if (label->text[0]) {
        label->is_destroyed = true;
        handle = atomic_exchange(&kept[count++ % KEPT_HANDLES], handle);
    }
    free(handle);
}
