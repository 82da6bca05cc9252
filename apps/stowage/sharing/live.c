#include "sharing/live.h"

#include "base/stopping.h"
#include "output/progress.h"
#include "output/say.h"
#include "sharing/segments.h"

#include <math.h>
#include <time.h>

#define ATTACH_NAP 0.01 /* short, so that the first frame is an early one */
#define LONGEST_WAIT 0.1

/* False if there is no point in waiting on. */
static bool nap(double seconds, double until) {
    double left = until - seconds_now();
    if (left <= 0 || is_stopping()) return false;
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * fmin(seconds, left))}, NULL);
    return true;
}

static void add_live_view(void *names, const stow_shm_info *info) {
    char **list = names, *before = *list;
    if (info->kind != STOW_SHM_LIVE_VIEW || info->state != STOW_SHM_LIVE) return;
    *list = formatted("%s%s\"%s\"%s%s%s", before ? before : "", before ? ", " : "", info->name,
                      *info->space ? " (namespace " : "", info->space, *info->space ? ")" : "");
    free(before);
}

static bool fail_as_absent(const live *view, double seconds) {
    const char *chosen = view->options.space;
    char *names = NULL, *where = chosen ? formatted(" in namespace %s", chosen) : NULL;
    unsetenv("STOW_SHM_NAMESPACE"); /* or only that one would be listed */
    stow_shm_options everywhere = {.directory = view->options.directory};
    if (succeeded(stow_shm_list(&everywhere, add_live_view, &names)))
        fail("no live view \"%s\" appeared%s within %g s; this node has %s", view->name,
             where ? where : "", seconds, names ? names : "none");
    free(where);
    free(names);
    return false;
}

bool live_attach(live *view, double seconds) {
    stow_shm_info info;
    /* An absent directory is not worth waiting for. */
    if (!succeeded(stow_shm_describe(view->name, &view->options, &info))) return false;
    double until = seconds_now() + seconds;
    stow_status status = STOW_OK;
    /* What a killed job left will give way to the job that is starting. */
    do status = stow_viewer_attach(view->name, &view->options, &view->viewer);
    while ((status == STOW_ERR_NOT_FOUND || status == STOW_ERR_NOT_READY ||
            status == STOW_ERR_PEER_DIED) &&
           nap(ATTACH_NAP, until));
    if (is_stopping()) return false;
    return status == STOW_ERR_NOT_FOUND ? fail_as_absent(view, seconds) : succeeded(status);
}

stow_status live_snapshot(const live *view, int64_t *step) {
    stow_status status = STOW_ERR_TIMEOUT;
    while (status == STOW_ERR_TIMEOUT && !is_stopping())
        status = stow_viewer_snapshot(view->viewer, LONGEST_WAIT, step);
    return status;
}

void live_pause(const live *view, double until) {
    stow_shm_info info;
    while (nap(LONGEST_WAIT, until))
        if (stow_shm_describe(view->name, &view->options, &info) == STOW_OK &&
            info.state != STOW_SHM_LIVE)
            return;
}

bool live_bounds(const live *view, selection *bounds, int64_t *cells) {
    stow_box box = {0};
    *bounds = (selection){.ndim = stow_viewer_form(view->viewer)->ndim};
    *cells = 0;
    for (int t = 0; t < stow_viewer_tile_count(view->viewer); t++) {
        stow_view tile;
        if (!succeeded(stow_viewer_tile(view->viewer, t, &tile))) return false;
        *cells += stow_view_count(&tile);
        for (int a = 0; a < tile.ndim; a++) {
            int64_t end = tile.start[a] + tile.shape[a];
            if (t == 0 || tile.start[a] < box.lo[a]) box.lo[a] = tile.start[a];
            if (end > box.hi[a]) box.hi[a] = end;
        }
    }
    for (int a = 0; a < bounds->ndim; a++) {
        bounds->first[a] = box.lo[a];
        bounds->count[a] = box.hi[a] - box.lo[a];
        bounds->step[a] = 1;
    }
    return true;
}
