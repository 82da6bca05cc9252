/* Copies between an array and one rank's memory. */
#include "array/route.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "team/agree.h"

#include <stowage/copy.h>

static stow_status check_root_view(const stow_array *array, const stow_view *view, int root) {
    STOW_TRY(stow_team_check_rank(array->team, root));
    if (array->team->rank != root) return STOW_OK;
    STOW_TRY(stow_check_view(view));
    if (STOW_SAME_TYPE(view, &array->spec)) return STOW_OK;
    return STOW_FAIL(STOW_ERR_MISMATCH, "the array is %s, but the view is %s",
                     STOW_TYPE_TEXT(&array->spec), STOW_TYPE_TEXT(view));
}

static stow_status describe(stow_exchange *exchange, const stow_array *array,
                            const stow_end *buffer, int root, bool scattering) {
    stow_end cells = {.array = array};
    stow_route route = {.exchange = exchange,
                        .to = scattering ? cells : *buffer,
                        .from = scattering ? *buffer : cells};
    stow_planner planner = stow_route_planner(&route);
    stow_box whole = stow_whole_box(array->spec.ndim, array->spec.shape);
    if (!scattering) return stow_moves_collect(&planner, &array->partition, &whole, root);
    STOW_TRY(stow_moves_spread(&planner, &array->partition, &whole, root));
    return stow_route_share_tile(exchange, array);
}

static stow_status copy_with_root(stow_array *array, const stow_view *view, int root,
                                  bool scattering) {
    STOW_TIME_AS(array->team, STOW_COPYING, 1);
    stow_profile_bytes(array->team, STOW_COPYING, stow_array_own_bytes(array));
    stow_digest digests[] = {{"the array", array->serial}, {"the root", (uint64_t)root}};
    stow_status status = scattering ? stow_array_check_idle(array) : STOW_OK;
    if (status == STOW_OK) status = check_root_view(array, view, root);
    stow_array_complete(array);
    STOW_TRY(STOW_AGREE_ON(array->team, status, digests));
    char *data = NULL;
    stow_block memory = {.pieces = &data};
    stow_end buffer = {.origin = {.block = &memory}, .is_private = true};
    if (array->team->rank == root) {
        data = view->data;
        for (int a = 0; a < view->ndim; a++) buffer.strides[a] = view->strides[a];
    }
    stow_exchange exchange = {.team = array->team};
    STOW_TRY(stow_exchange_once(&exchange, describe(&exchange, array, &buffer, root, scattering)));
    return stow_array_settle(array);
}

stow_status stow_scatter(stow_array *to, const stow_view *from, int root) {
    STOW_NEED(to);
    STOW_COLLECTIVE_ON_BOTH(to, NULL, .compares_itself = true);
    return stow_explain(copy_with_root(to, from, root, true), "cannot scatter");
}

stow_status stow_gather(stow_array *from, const stow_view *to, int root) {
    STOW_NEED(from);
    STOW_COLLECTIVE_ON_BOTH(from, NULL, .compares_itself = true);
    return stow_explain(copy_with_root(from, to, root, false), "cannot gather");
}
