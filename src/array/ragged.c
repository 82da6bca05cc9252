/* Ragged arrays. One is an array with explicit cuts; to change them, a new array is made and the
 * two handles trade contents. */
#include "array/array.h"
#include "array/spec.h"
#include "core/dtype.h"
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
    return stow_array_check_idle(array);
}

static int64_t row_bytes(const stow_spec *spec) {
    int64_t bytes = spec->itemsize;
    for (int a = 0; a < spec->ndim; a++)
        if (a != stow_row_axis(spec)) bytes *= spec->shape[a];
    return bytes;
}

static stow_status make_successor(const stow_array *array, int64_t rows, stow_status status,
                                  stow_array **out) {
    stow_opinion opinions[] = {{"the array", array->serial}};
    STOW_TRY(STOW_AGREE_ON(array->team, status, opinions));
    stow_spec spec = array->spec;
    spec.splay.rows = rows;
    return stow_array_make(array->team, &spec, STOW_OK, out);
}

/* The successor is left with the old contents, to be destroyed. */
static void succeed(stow_array *array, stow_array *successor) {
    stow_array old = *array;
    array->spec = successor->spec;
    array->partition = successor->partition;
    array->partition.layout->partition = &array->partition;
    array->storage = successor->storage;
    array->local = successor->local;
    array->geometry = successor->geometry;
    array->resizes++;
    successor->partition = old.partition;
    successor->storage = old.storage;
}

stow_status stow_ragged_resize(stow_array *array, int64_t rows) {
    STOW_NEED(array);
    stow_array *successor = NULL;
    stow_status status = make_successor(array, rows, check_ragged(array), &successor);
    if (status != STOW_OK) return stow_explain(status, "cannot resize the array");
    int64_t kept = stow_min64(rows, array->spec.splay.rows) * row_bytes(&array->spec);
    if (kept > 0) memcpy(successor->local.data, array->local.data, (size_t)kept);
    succeed(array, successor);
    stow_array_destroy(successor);
    return STOW_OK;
}

typedef struct mailing {
    const stow_array *array;
    int64_t *leaving, *arriving, *next; /* rows, by rank; one allocation */
    char *sorted;                       /* the rows that are not dropped, by destination */
} mailing;

static stow_status count_rows(mailing *m, const int *destinations) {
    int64_t rows = m->array->spec.splay.rows;
    if (rows > 0 && !destinations) return STOW_FAIL(STOW_ERR_ARGUMENT, "the destinations are NULL");
    for (int64_t row = 0; row < rows; row++) {
        if (destinations[row] == STOW_DROP_ROW) continue;
        if (stow_team_check_rank(m->array->team, destinations[row]) != STOW_OK)
            return stow_explain(STOW_ERR_ARGUMENT, "row %" PRId64, row);
        m->leaving[destinations[row]]++;
    }
    return STOW_OK;
}

static stow_status sort_rows(mailing *m, const int *destinations) {
    int ranks = m->array->team->size;
    int64_t rows = m->array->spec.splay.rows, bytes = row_bytes(&m->array->spec);
    m->leaving = calloc(3 * (size_t)ranks, sizeof *m->leaving);
    m->sorted = malloc((size_t)(rows * bytes) + 1);
    if (!m->leaving || !m->sorted) return STOW_NO_MEMORY();
    m->arriving = m->leaving + ranks;
    m->next = m->arriving + ranks;
    STOW_TRY(count_rows(m, destinations));
    for (int rank = 1; rank < ranks; rank++)
        m->next[rank] = m->next[rank - 1] + m->leaving[rank - 1];
    const char *data = m->array->local.data;
    for (int64_t row = 0; row < rows && bytes > 0; row++)
        if (destinations[row] != STOW_DROP_ROW)
            memcpy(m->sorted + m->next[destinations[row]]++ * bytes, data + row * bytes,
                   (size_t)bytes);
    return STOW_OK;
}

static stow_status describe_mail(const mailing *m, const stow_block *sorted, stow_array *successor,
                                 stow_exchange *exchange) {
    const stow_team *team = successor->team;
    int64_t bytes = row_bytes(&successor->spec);
    stow_address from = {sorted, 0, 0};
    stow_address to = {&successor->storage, stow_array_piece(successor, team->rank), 0};
    for (int rank = 0; rank < team->size; rank++) {
        stow_transfer out = {team->rank, rank, .itemsize = m->leaving[rank] * bytes, .to = to,
                             .from = from};
        stow_transfer in = {rank, team->rank, .itemsize = m->arriving[rank] * bytes, .to = to};
        if (out.itemsize > 0) STOW_TRY(STOW_APPEND(&exchange->transfers, out));
        if (in.itemsize > 0 && rank != team->rank) STOW_TRY(STOW_APPEND(&exchange->transfers, in));
        from.offset += out.itemsize;
        to.offset += in.itemsize;
    }
    return STOW_OK;
}

static stow_status deliver(stow_array *array, mailing *m) {
    stow_team *team = array->team;
    STOW_TRY(stow_team_deal(team, m->leaving, m->arriving));
    int64_t rows = 0;
    for (int rank = 0; rank < team->size; rank++) rows += m->arriving[rank];
    stow_array *successor = NULL;
    STOW_TRY(make_successor(array, rows, STOW_OK, &successor));
    stow_block sorted = {.pieces = &m->sorted};
    stow_exchange exchange = {.team = team};
    stow_status status =
        stow_exchange_once(&exchange, describe_mail(m, &sorted, successor, &exchange));
    if (status == STOW_OK) succeed(array, successor);
    stow_array_destroy(successor);
    return status;
}

stow_status stow_ragged_send(stow_array *array, const int *destinations) {
    STOW_NEED(array);
    mailing m = {.array = array};
    stow_status status = check_ragged(array);
    status = stow_agree(array->team, status == STOW_OK ? sort_rows(&m, destinations) : status);
    if (status == STOW_OK) status = deliver(array, &m);
    free(m.leaving);
    free(m.sorted);
    return stow_explain(status, "cannot send the rows");
}
