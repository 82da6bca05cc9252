/* Ragged arrays. One is an array with explicit cuts; to change them, a new array is made and the
 * two handles trade contents. */
#include "array/array.h"
#include "array/checks.h"
#include "array/handle/spec.h"
#include "core/copy/poison.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/ragged.h>
#include <string.h>

static stow_status cut_at_rows(stow_array *array, int64_t *rows) {
    const stow_team *team = array->team;
    stow_spec *spec = &array->spec;
    rows[team->rank] = spec->splay.rows;
    STOW_TRY(stow_team_gather(team, rows, sizeof *rows));
    for (int rank = 1; rank < team->size; rank++)
        rows[rank] = stow_min64(rows[rank - 1] + rows[rank], STOW_MAX_BYTES + 1);
    int axis = stow_row_axis(spec);
    spec->shape[axis] = rows[team->size - 1];
    STOW_TRY(stow_check_shape(spec->ndim, spec->shape, spec->itemsize));
    stow_splay splay = {.kind = STOW_SPLAY_CUTS};
    splay.grid[axis] = team->size;
    splay.cuts[axis] = rows;
    stow_partition_free(&array->partition);
    return stow_partition_init(&array->partition, &team->nodes, &splay, spec->ndim, spec->shape,
                               spec->order, false);
}

stow_status stow_array_count_rows(stow_array *array) {
    int64_t *rows = calloc((size_t)array->team->size, sizeof *rows);
    stow_status status = stow_agree(array->team, rows ? STOW_OK : STOW_NO_MEMORY());
    if (status == STOW_OK) status = stow_agree(array->team, cut_at_rows(array, rows));
    free(rows);
    return status;
}

static stow_status check_ragged(const stow_array *array) {
    if (!stow_spec_is_ragged(&array->spec))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the array of %s was not made with STOW_SPLAY_RAGGED",
                         STOW_TYPE_TEXT(&array->spec));
    stow_array_complete(array);
    return stow_array_check_idle(array);
}

static int64_t row_bytes(const stow_spec *spec) {
    int64_t bytes = spec->itemsize;
    for (int a = 0; a < spec->ndim; a++)
        if (a != stow_row_axis(spec)) bytes *= spec->shape[a];
    return bytes;
}

/* Collective. Agrees on `status`, and finds out whether any rank has anything to change. */
static stow_status agree_on_change(const stow_array *array, stow_status status, bool *changes) {
    stow_digest digests[] = {{"the array", array->serial}};
    STOW_TRY(STOW_AGREE_ON(array->team, status, digests));
    int64_t any = *changes;
    STOW_TRY(stow_team_reduce(array->team, &any, 1, MPI_MAX));
    *changes = any != 0;
    return STOW_OK;
}

/* Its contents are unspecified. */
static stow_status make_successor(const stow_array *array, int64_t rows, stow_array **out) {
    stow_spec spec = array->spec;
    spec.splay.rows = rows;
    spec.uninitialised = true;
    return stow_array_make(array->team, &spec, out);
}

/* The successor is left with the old contents, to be destroyed. The caller may hold the address of
 * the layout, so that stays. */
static void succeed(stow_array *array, stow_array *successor) {
    stow_array_outdate_views(array);
    if (array->team->is_checked) stow_view_poison(&array->local); /* for pointers that were kept */
    stow_layout layout = *array->partition.layout;
    stow_block storage = array->storage;
    stow_access *access = array->access;
    array->access = successor->access;
    successor->access = access;
    *array->partition.layout = *successor->partition.layout;
    array->partition.layout->partition = &array->partition;
    array->partition.hash = successor->partition.hash;
    memcpy(array->spec.shape, successor->spec.shape, sizeof array->spec.shape);
    array->spec.splay.rows = successor->spec.splay.rows;
    array->storage = successor->storage;
    array->local = successor->local;
    array->geometry = successor->geometry;
    array->resizes++;
    stow_array_label(array);
    *successor->partition.layout = layout;
    successor->storage = storage;
}

static stow_status resize(stow_array *array, int64_t rows) {
    bool changes = rows != array->spec.splay.rows;
    STOW_TRY(agree_on_change(array, check_ragged(array), &changes));
    if (!changes) return STOW_OK;
    stow_array *successor = NULL;
    STOW_TRY(make_successor(array, rows, &successor));
    int64_t bytes = row_bytes(&array->spec),
            kept = stow_min64(rows, array->spec.splay.rows) * bytes;
    char *data = successor->local.data;
    if (kept > 0) memcpy(data, array->local.data, (size_t)kept);
    /* Untouched memory is zero already, and must stay untouched. */
    if (rows * bytes > kept && !array->spec.uninitialised &&
        array->spec.memory != STOW_MEMORY_UNTOUCHED)
        memset(data + kept, 0, (size_t)(rows * bytes - kept));
    succeed(array, successor);
    stow_array_destroy(successor);
    return STOW_OK;
}

stow_status stow_ragged_resize(stow_array *array, int64_t rows) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .compares_itself = true);
    STOW_TIME_AS(array->team, STOW_MOVING_ROWS, 1);
    return stow_explain(resize(array, rows), "cannot resize the array");
}

typedef struct mailing {
    const stow_array *array;
    const int *destinations;
    int64_t *leaving, *arriving, *next; /* rows, by rank; one allocation */
    char *sorted;                       /* the rows for other ranks, by destination */
} mailing;

static stow_status count_rows(mailing *m) {
    const int *destinations = m->destinations;
    int64_t rows = m->array->spec.splay.rows;
    if (rows > 0 && !destinations) return STOW_FAIL(STOW_ERR_ARGUMENT, "the destinations are NULL");
    STOW_TRY(stow_check_host_list(destinations, rows, "the list of destinations"));
    for (int64_t row = 0; row < rows; row++) {
        if (destinations[row] == STOW_DROP_ROW) continue;
        if (destinations[row] < 0 || destinations[row] >= m->array->team->size)
            return stow_explain(stow_team_check_rank(m->array->team, destinations[row]),
                                "row %" PRId64, row);
        m->leaving[destinations[row]]++;
    }
    return STOW_OK;
}

static stow_status prepare_mail(mailing *m) {
    const stow_team *team = m->array->team;
    m->leaving = calloc(3 * (size_t)team->size, sizeof *m->leaving);
    if (!m->leaving) return STOW_NO_MEMORY();
    m->arriving = m->leaving + team->size;
    m->next = m->arriving + team->size;
    STOW_TRY(count_rows(m));
    int64_t sent = 0;
    for (int rank = 0; rank < team->size; rank++) {
        m->next[rank] = sent;
        if (rank != team->rank) sent += m->leaving[rank];
    }
    m->sorted = malloc((size_t)(sent * row_bytes(&m->array->spec)) + 1);
    return m->sorted ? STOW_OK : STOW_NO_MEMORY();
}

/* Rows that stay go straight to their new place. Most do, so they are copied in runs. */
static void sort_rows(mailing *m, const stow_array *successor) {
    int me = successor->team->rank;
    int64_t rows = m->array->spec.splay.rows, bytes = row_bytes(&successor->spec);
    m->next[me] = 0;
    for (int rank = 0; rank < me; rank++) m->next[me] += m->arriving[rank];
    for (int64_t row = 0, end = 0; row < rows && bytes > 0; row = end) {
        int rank = m->destinations[row];
        while (end < rows && m->destinations[end] == rank) end++;
        if (rank == STOW_DROP_ROW) continue;
        char *to = rank == me ? successor->local.data : m->sorted;
        memcpy(to + m->next[rank] * bytes, (char *)m->array->local.data + row * bytes,
               (size_t)((end - row) * bytes));
        m->next[rank] += end - row;
    }
}

static stow_status describe_mail(const mailing *m, const stow_block *sorted, stow_array *successor,
                                 stow_exchange *exchange) {
    const stow_team *team = successor->team;
    int64_t bytes = row_bytes(&successor->spec);
    stow_address from = {sorted, 0, 0};
    stow_address to = {&successor->storage, stow_array_piece(successor, team->rank), 0};
    for (int rank = 0; rank < team->size; rank++) {
        stow_transfer out = {team->rank, rank, .itemsize = m->leaving[rank] * bytes, .from = from};
        stow_transfer in = {rank, team->rank, .itemsize = m->arriving[rank] * bytes, .to = to};
        to.offset += in.itemsize;
        if (rank == team->rank) continue;
        from.offset += out.itemsize;
        if (out.itemsize > 0) STOW_TRY(STOW_APPEND(&exchange->transfers, out));
        if (in.itemsize > 0) STOW_TRY(STOW_APPEND(&exchange->transfers, in));
    }
    return STOW_OK;
}

static stow_status deliver(stow_array *array, mailing *m) {
    stow_team *team = array->team;
    STOW_TRY(stow_team_alltoall(team, m->leaving, m->arriving));
    int64_t rows = 0;
    for (int rank = 0; rank < team->size; rank++) rows += m->arriving[rank];
    stow_array *successor = NULL;
    STOW_TRY(make_successor(array, rows, &successor));
    sort_rows(m, successor);
    stow_block sorted = {.pieces = &m->sorted};
    stow_exchange exchange = {.team = team};
    stow_status status =
        stow_exchange_once(&exchange, describe_mail(m, &sorted, successor, &exchange));
    stow_profile_bytes(team, STOW_MOVING_ROWS, exchange.written_bytes);
    if (status == STOW_OK) succeed(array, successor);
    stow_array_destroy(successor);
    return status;
}

stow_status stow_ragged_send(stow_array *array, const int *destinations) {
    STOW_NEED(array);
    STOW_COLLECTIVE_ON_BOTH(array, NULL, .compares_itself = true);
    STOW_TIME_AS(array->team, STOW_MOVING_ROWS, 1);
    mailing m = {.array = array, .destinations = destinations};
    stow_status status = check_ragged(array);
    if (status == STOW_OK) status = prepare_mail(&m);
    bool changes = status != STOW_OK || m.leaving[array->team->rank] != array->spec.splay.rows;
    stow_status agreed = agree_on_change(array, status, &changes);
    if (agreed == STOW_OK && status == STOW_OK && changes) agreed = deliver(array, &m);
    free(m.leaving);
    free(m.sorted);
    return stow_explain(agreed, "cannot send the rows");
}
