/* Publishing an array: a live view on each of its hosts. */
#include "array/array.h"
#include "array/handle/spec.h"
#include "core/base/hash.h"
#include "shm/live/supplier.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/publish.h>

struct stow_publisher {
    stow_array *array;
    stow_supplier supplier;
    stow_handle_label label;
};

/* Clones have equal boxes, or at node grain are sliced alike. Overlap would do no harm. */
static void describe_tiles(const stow_array *array, stow_tile_row *rows) {
    const stow_team *team = array->team;
    const int ndim = array->spec.ndim;
    for (int i = 0; i < team->host_size; i++) {
        rows[i].box = stow_partition_box(&array->partition, team->host_ranks[i]);
        rows[i].is_tile = stow_box_count(ndim, &rows[i].box) > 0;
        for (int j = 0; j < i && rows[i].is_tile; j++)
            rows[i].is_tile = !stow_box_equal(ndim, &rows[j].box, &rows[i].box);
    }
}

static stow_status create_control(stow_supplier *supplier, const stow_array *array,
                                  const stow_place *place) {
    int ranks = array->team->host_size;
    stow_tile_row *rows = calloc((size_t)ranks, sizeof *rows);
    if (!rows) return STOW_NO_MEMORY();
    describe_tiles(array, rows);
    stow_form form = stow_spec_form(&array->spec);
    stow_status status = stow_supplier_create(supplier, place, &form, ranks, rows);
    free(rows);
    return status;
}

static stow_status check_arguments(const stow_array *array, const char *name,
                                   const stow_shm_options *options, stow_place *place) {
    STOW_TRY(stow_place_of_name(name, options, place));
    if (array->spec.splay.kind != STOW_SPLAY_RAGGED) return STOW_OK;
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "the array is ragged, so its shape may change");
}

/* Collective; first agrees on `status`. That also waits for every rank to destroy an earlier one.
 */
static stow_status publish(stow_publisher *publisher, const stow_array *array,
                           const stow_place *place, stow_status status) {
    const stow_team *team = array->team;
    stow_digest digests[] = {{"the array", array->serial},
                             {"the name", stow_hash_text(place->name)}};
    STOW_TRY(STOW_AGREE_ON(team, status, digests));
    int position = 0;
    while (team->host_ranks[position] != team->rank) position++;
    stow_supplier *supplier = &publisher->supplier;
    STOW_TRY(stow_agree(team, position == 0 ? create_control(supplier, array, place) : STOW_OK));
    return stow_agree(team, position > 0 ? stow_supplier_join(supplier, place, position) : STOW_OK);
}

static stow_status read_cells(const void *array, const stow_view *to) {
    return stow_array_read_cells(array, to);
}

stow_status stow_publisher_create(stow_array *array, const char *name,
                                  const stow_shm_options *options, stow_publisher **out) {
    if (out) *out = NULL;
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .compares_itself = true);
    stow_place place;
    stow_publisher *publisher = calloc(1, sizeof *publisher);
    stow_status status = check_arguments(array, name, options, &place);
    if (status == STOW_OK) status = publisher ? STOW_CHECK_OUT(out) : STOW_NO_MEMORY();
    status = publish(publisher, array, &place, status);
    if (status == STOW_OK) {
        publisher->array = stow_array_hold(array);
        stow_label_init(&publisher->label, array->team, "publisher", ++array->team->handles_ever);
        publisher->supplier.read_cells = read_cells;
        publisher->supplier.source = array;
        *out = publisher;
    } else {
        stow_publisher_destroy(publisher);
    }
    return stow_segment_explain(status, "publish", STOW_SHM_LIVE_VIEW, &place);
}

stow_status stow_publisher_offer(stow_publisher *publisher, int64_t step) {
    STOW_NEED(publisher);
    STOW_CHECK_ALIVE(publisher);
    const stow_segment *segment = publisher->supplier.control.segment;
    STOW_TRY(stow_segment_check_ours(segment));
    if (publisher->array->is_destroyed)
        return STOW_FAIL(STOW_ERR_STATE,
                         "the array that was published as \"%s\" has been destroyed",
                         segment->place.name);
    STOW_COLLECTIVE_ON_BOTH(publisher->array, NULL, .arguments = (uint64_t)step);
    STOW_TIME_AS(publisher->array->team, STOW_PUBLISHING, 1);
    /* Whether or not a viewer has asked, since the ranks of other hosts cannot know. */
    STOW_TRY(stow_array_settle(publisher->array));
    stow_supplier_offer(&publisher->supplier, step);
    return stow_array_settle(publisher->array);
}

void stow_publisher_destroy(stow_publisher *publisher) {
    if (!publisher) return;
    STOW_CHECK_ALIVE(publisher);
    const stow_array *array = publisher->array; /* once that is destroyed, its team may be gone */
    STOW_COLLECTIVE(array && !array->is_destroyed ? array->team : NULL, __func__,
                    .first = &publisher->label);
    stow_supplier_close(&publisher->supplier);
    stow_array_drop(publisher->array);
    stow_retire(publisher, &publisher->label);
}
