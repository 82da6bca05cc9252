#include "array/access/request.h"

#include "array/access/swaps.h"
#include "core/numerics/dtype.h"

#include <stdio.h>
#include <stdlib.h>

/* MPI keeps something for each call until it is flushed. */
enum { MOST_CALLS_UNDER_WAY = 1 << 12 };

stow_request *stow_request_create(const stow_operation *operation, size_t cargo_bytes,
                                  void (*unload)(void *cargo, bool delivers)) {
    stow_request *request = calloc(1, sizeof *request);
    if (!request || !(request->cargo = calloc(1, cargo_bytes))) {
        free(request);
        (void)STOW_NO_MEMORY();
        return NULL;
    }
    request->access = operation->array->access;
    request->team = operation->array->team;
    request->activity = stow_activity_of(operation->action);
    request->unload = unload;
    request->is_getting = operation->action == STOW_GETTING;
    LIST_INSERT_HEAD(&request->access->under_way, request, neighbours);
    atomic_thread_fence(memory_order_seq_cst); /* after what this rank has stored in place */
    return request;
}

void stow_request_fail(stow_request *request, stow_status status) {
    if (status == STOW_OK || request->status != STOW_OK) return;
    request->status = status;
    snprintf(request->failure.text, sizeof request->failure.text, "%s", stow_error_message());
}

static stow_status drain(stow_request *request) {
    STOW_TIME_AS_WAITING(request->team);
    stow_status status =
        STOW_MPI(MPI_Waitall, (int)request->gets.count, request->gets.items, MPI_STATUSES_IGNORE);
    stow_ints_make_set(&request->written);
    for (int64_t i = 0; i < request->written.count && status == STOW_OK; i++)
        status = STOW_MPI(MPI_Win_flush, request->written.items[i], request->access->window);
    request->gets.count = request->written.count = request->calls = 0;
    return status;
}

static void retire(stow_request *request) {
    request->unload(request->cargo, request->is_getting && request->status == STOW_OK);
    free(request->cargo);
    free(request->gets.items);
    free(request->written.items);
    LIST_REMOVE(request, neighbours);
    request->access = NULL;
}

void stow_request_complete(stow_request *request) {
    STOW_TIME_AS(request->team, request->activity, 0);
    stow_request_fail(request, drain(request));
    retire(request);
}

void stow_request_abandon(stow_request *request) {
    stow_request_fail(
        request, STOW_FAIL(STOW_ERR_STATE, "MPI was finalised before the operation was complete"));
    retire(request);
}

stow_status stow_request_wait(stow_request **request) {
    STOW_NEED(request);
    stow_request *r = *request;
    if (!r) return STOW_OK;
    int is_finalised = 0;
    MPI_Finalized(&is_finalised);
    if (r->access) (is_finalised ? stow_request_abandon : stow_request_complete)(r);
    stow_status status =
        r->status == STOW_OK ? STOW_OK : STOW_FAIL(r->status, "%s", r->failure.text);
    free(r);
    *request = NULL;
    return status;
}

MPI_Datatype stow_mpi_type(stow_dtype dtype) {
    switch (dtype) {
    case STOW_I8: return MPI_INT8_T;
    case STOW_I16: return MPI_INT16_T;
    case STOW_I32: return MPI_INT32_T;
    case STOW_I64: return MPI_INT64_T;
    case STOW_U8: return MPI_UINT8_T;
    case STOW_U16: return MPI_UINT16_T;
    case STOW_U32: return MPI_UINT32_T;
    case STOW_U64: return MPI_UINT64_T;
    case STOW_F32: return MPI_FLOAT;
    default: return MPI_DOUBLE;
    }
}

/* A call for each run: accumulates with derived datatypes have given wrong sums in several MPIs. */
static stow_status accumulate(const stow_runs *runs) {
    stow_op op = runs->operation->op;
    stow_dtype part = stow_dtype_part(runs->operation->array->spec.dtype);
    if (runs->request->access->uses_rdma && op != STOW_OP_SUM &&
        (part == STOW_U32 || part == STOW_U64))
        return stow_runs_swap_in_extremes(runs);
    MPI_Datatype type = stow_mpi_type(part);
    MPI_Op mpi_op = op == STOW_OP_SUM ? MPI_SUM : op == STOW_OP_MIN ? MPI_MIN : MPI_MAX;
    const char *next = runs->buffer;
    for (int i = 0; i < runs->count; next += runs->lengths[i++]) {
        int count = runs->lengths[i] / (int)stow_dtype_size(part);
        STOW_TRY(STOW_MPI(MPI_Accumulate, next, count, type, runs->owner, runs->offsets[i], count,
                          type, mpi_op, runs->request->access->window));
    }
    runs->request->calls += runs->count;
    return STOW_OK;
}

static stow_status move(const stow_runs *runs, MPI_Aint offset, int count, MPI_Datatype type) {
    stow_request *request = runs->request;
    MPI_Win window = request->access->window;
    request->calls++;
    if (!request->is_getting)
        return STOW_MPI(MPI_Put, runs->buffer, runs->bytes, MPI_BYTE, runs->owner, offset, count,
                        type, window);
    STOW_TRY(STOW_APPEND(&request->gets, MPI_REQUEST_NULL));
    return STOW_MPI(MPI_Rget, runs->buffer, runs->bytes, MPI_BYTE, runs->owner, offset, count, type,
                    window, &request->gets.items[request->gets.count - 1]);
}

static stow_status move_scattered(const stow_runs *runs) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    STOW_TRY(STOW_MPI(MPI_Type_create_hindexed, runs->count, runs->lengths, runs->offsets, MPI_BYTE,
                      &type));
    stow_status status = STOW_MPI(MPI_Type_commit, &type);
    if (status == STOW_OK) status = move(runs, 0, 1, type);
    MPI_Type_free(&type);
    return status;
}

stow_status stow_runs_issue(stow_runs *runs) {
    stow_request *request = runs->request;
    if (runs->count == 0) return STOW_OK;
    if (request->calls >= MOST_CALLS_UNDER_WAY) STOW_TRY(drain(request));
    if (!request->is_getting) STOW_TRY(STOW_APPEND(&request->written, runs->owner));
    STOW_TRY(runs->operation->action == STOW_UPDATING ? accumulate(runs)
             : runs->count > 1                        ? move_scattered(runs)
                               : move(runs, runs->offsets[0], runs->bytes, MPI_BYTE));
    runs->buffer += runs->bytes;
    runs->count = runs->bytes = 0;
    return STOW_OK;
}

stow_status stow_runs_add(stow_runs *runs, int64_t offset, int64_t bytes) {
    const stow_array *array = runs->operation->array;
    int64_t unit = stow_dtype_alignment(array->spec.dtype);
    int64_t most = stow_max64(array->team->max_message_bytes / unit, 1) * unit;
    while (bytes > 0) {
        if (runs->count == STOW_RUNS_PER_CALL || runs->bytes == most)
            STOW_TRY(stow_runs_issue(runs));
        int length = (int)stow_min64(bytes, most - runs->bytes), last = runs->count - 1;
        if (last < 0 || runs->offsets[last] + runs->lengths[last] != offset) {
            last = runs->count++;
            runs->offsets[last] = (MPI_Aint)offset;
            runs->lengths[last] = 0;
        }
        runs->lengths[last] += length;
        runs->bytes += length;
        offset += length;
        bytes -= length;
    }
    return STOW_OK;
}
