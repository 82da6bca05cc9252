/* Arrays in the caller's memory. The ranks' boxes become a custom splay. */
#include "array/checks.h"
#include "array/on_devices.h"
#include "core/base/hash.h"
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "core/os/pointers.h"
#include "device/callers.h"
#include "team/agree.h"

#include <stdlib.h>
#include <stowage/wrap.h>
#include <string.h>

/* What each rank tells the others. An empty rank's is zero. */
typedef struct claim {
    stow_box box;
    stow_widths widths;
    int64_t strides[STOW_MAX_DIMS];
    stow_rank_devices devices;
    int64_t alignment; /* on a device: what any buffer that is swapped in must have too */
} claim;

static stow_status check_memory(const stow_view *memory, int64_t address, const claim *mine) {
    int64_t wanted[STOW_MAX_DIMS] = {0}, misfit = address;
    for (int a = 0; a < memory->ndim; a++) {
        wanted[a] =
            mine->box.hi[a] - mine->box.lo[a] + mine->widths.of[a][0] + mine->widths.of[a][1];
        misfit |= memory->strides[a];
    }
    if (!stow_same_shape(memory->ndim, memory->shape, memory->ndim, wanted))
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "the memory has shape %s, but box %s with its ghosts has %s",
                         stow_tuple_text(memory->ndim, memory->shape).text,
                         stow_box_text(memory->ndim, &mine->box).text,
                         stow_tuple_text(memory->ndim, wanted).text);
    if (misfit % stow_dtype_alignment(memory->dtype) != 0)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the memory is misaligned for %s",
                         stow_dtype_name(memory->dtype));
    if (stow_strides_nest(memory->ndim, memory->shape, memory->strides, memory->itemsize))
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT, "strides %s, in bytes, make the memory's elements overlap",
                     stow_tuple_text(memory->ndim, memory->strides).text);
}

/* Records have no alignment of their own, and move faster in words than in bytes. */
static int64_t alignment_of(const stow_view *memory, int64_t address) {
    if (memory->dtype != STOW_OPAQUE) return stow_dtype_alignment(memory->dtype);
    int64_t misfit = address | memory->itemsize | (int64_t)sizeof(int64_t);
    for (int a = 0; a < memory->ndim; a++) misfit |= memory->strides[a];
    return misfit & -misfit;
}

/* `buffer` is left NULL for the host's memory. */
static stow_status claim_memory(const stow_view *memory, const stow_device_memory *where,
                                claim *mine, stow_device_array **buffer) {
    const int64_t address =
        where->offset + (where->backend == STOW_OPENCL ? 0 : (int64_t)(uintptr_t)memory->data);
    STOW_TRY(check_memory(memory, address, mine));
    STOW_TRY(stow_wrap_callers_memory(memory, where, buffer));
    if (!*buffer) return STOW_OK;
    mine->devices = (stow_rank_devices){1, stow_device_key((*buffer)->view.device)};
    mine->alignment = alignment_of(memory, address);
    for (int a = 0; a < memory->ndim; a++)
        (*buffer)->view.cells.start[a] = mine->box.lo[a] - mine->widths.of[a][0];
    return STOW_OK;
}

static stow_status make_claim(const stow_view *memory, const stow_box *box,
                              const stow_wrap_options *options, claim *mine,
                              stow_device_array **buffer) {
    STOW_TRY(stow_check_view_layout(memory));
    STOW_TRY(STOW_CHECK_RESERVED(options, "the options"));
    if (!box) return STOW_FAIL(STOW_ERR_ARGUMENT, "the box is NULL");
    STOW_TRY(stow_check_box(memory->ndim, box->hi, box));
    STOW_TRY(stow_check_shape(memory->ndim, box->hi, memory->itemsize));
    for (int a = 0; a < memory->ndim; a++) STOW_TRY(stow_check_axis(&options->axis[a], a));
    if (stow_box_count(memory->ndim, box) == 0) return STOW_OK;
    for (int a = 0; a < memory->ndim; a++) {
        mine->box.lo[a] = box->lo[a];
        mine->box.hi[a] = box->hi[a];
        mine->strides[a] = memory->strides[a];
        for (int side = 0; side < 2; side++)
            mine->widths.of[a][side] = options->axis[a].width[side];
    }
    return claim_memory(memory, &options->device, mine, buffer);
}

static void claimed_box(void *claims, int ndim, const int64_t *shape, int parts, int part,
                        stow_box *box) {
    (void)ndim, (void)shape, (void)parts;
    *box = ((const claim *)claims)[part].box;
}

static stow_spec spec_of(const stow_view *memory, const stow_wrap_options *options, claim *claims,
                         int ranks) {
    stow_spec spec = {
        .dtype = memory->dtype,
        .ndim = memory->ndim,
        .itemsize = memory->itemsize,
        .order = options->order,
        .corners = options->corners,
        .splay = {.kind = STOW_SPLAY_CUSTOM, .function = claimed_box, .context = claims}};
    for (const claim *c = claims; c < claims + ranks; c++)
        if (c->devices.count > 0) spec.memory = STOW_MEMORY_DEVICE;
    for (int a = 0; a < spec.ndim; a++) {
        spec.axis[a] = options->axis[a];
        int *width = spec.axis[a].width;
        width[0] = width[1] = 0;
        for (const claim *c = claims; c < claims + ranks; c++) {
            spec.shape[a] = stow_max64(spec.shape[a], c->box.hi[a]);
            for (int side = 0; side < 2; side++)
                width[side] = (int)stow_max64(width[side], c->widths.of[a][side]);
        }
    }
    return spec;
}

static stow_status adopt_buffer(stow_array *array, const claim *claims,
                                stow_device_array **buffer) {
    const stow_team *team = array->team;
    if (!*buffer && stow_view_count(&array->local) > 0)
        return STOW_FAIL(STOW_ERR_MISMATCH,
                         "the memory is the host's, but on another rank it is a device's");
    array->rank_devices = calloc((size_t)team->size, sizeof *array->rank_devices);
    if (!array->rank_devices) return STOW_NO_MEMORY();
    for (int rank = 0; rank < team->size; rank++) array->rank_devices[rank] = claims[rank].devices;
    array->placement =
        stow_hash(array->rank_devices, (size_t)team->size * sizeof *array->rank_devices, 0) | 1;
    stow_device_array *taken = *buffer;
    *buffer = NULL;
    return stow_array_adopt_tile(array, taken, claims[team->rank].alignment);
}

static stow_status adopt_memory(stow_array *array, const stow_view *memory, const claim *claims,
                                stow_device_array **buffer) {
    const stow_team *team = array->team;
    const claim *mine = &claims[team->rank];
    stow_view whole = *memory;
    memset(whole.reserved, 0, sizeof whole.reserved); /* it may be a view of another array */
    stow_array_label(array);
    if (stow_is_on_devices(array)) whole.data = NULL;
    for (int a = 0; a < whole.ndim; a++) whole.start[a] = mine->box.lo[a] - mine->widths.of[a][0];
    array->local = stow_view_of_box(&whole, &mine->box);
    if (array->local.data) array->ghost_bytes = (char *)array->local.data - (char *)whole.data;
    array->is_private = array->is_wrapped = true;
    array->geometry =
        stow_hash(claims, (size_t)team->size * sizeof *claims, stow_array_hash_geometry(array));
    array->widths = calloc((size_t)team->size, sizeof *array->widths);
    if (!array->widths) return STOW_NO_MEMORY();
    for (int rank = 0; rank < team->size; rank++) array->widths[rank] = claims[rank].widths;
    if (stow_is_on_devices(array)) return adopt_buffer(array, claims, buffer);
    return stow_block_borrow(array->local.data, &array->storage);
}

static stow_status refuse_clones(const stow_layout *layout) {
    const int *ranks = stow_box_set_find_clones(&layout->custom);
    if (!ranks) return STOW_OK;
    return STOW_FAIL(STOW_ERR_ARGUMENT,
                     "ranks %d and %d both give box %s; boxes are in global indices, and "
                     "copies of the same cells need the option `clones`",
                     ranks[0], ranks[1],
                     stow_box_text(layout->ndim, &layout->custom.boxes[ranks[0]]).text);
}

static stow_status wrap_claims(stow_team *team, const stow_view *memory,
                               const stow_wrap_options *options, claim *claims,
                               stow_device_array **buffer, stow_array **out) {
    stow_device *device = *buffer ? (*buffer)->view.device : NULL;
    STOW_TRY(stow_team_gather(team, claims, sizeof *claims));
    stow_spec spec = spec_of(memory, options, claims, team->size);
    stow_array *array = NULL;
    STOW_TRY(stow_array_design(team, &spec, STOW_OK, &array));
    stow_status status = options->clones ? STOW_OK : refuse_clones(array->partition.layout);
    status =
        stow_agree(team, status == STOW_OK ? adopt_memory(array, memory, claims, buffer) : status);
    if (status == STOW_OK && stow_is_on_devices(array))
        status = stow_transports_choose(team, device);
    if (status == STOW_OK) status = stow_array_plan_ghosts(array);
    if (status == STOW_OK)
        *out = array;
    else
        stow_array_destroy(array);
    return status;
}

stow_status stow_array_wrap(stow_team *team, const stow_view *memory, const stow_box *box,
                            const stow_wrap_options *options, stow_array **out) {
    static const stow_wrap_options defaults;
    if (!options) options = &defaults;
    if (out) *out = NULL;
    STOW_COLLECTIVE(stow_team_or_solo(team), __func__);
    STOW_TIME_AS(stow_team_or_solo(team), STOW_MAKING_ARRAYS, 1);
    team = stow_team_or_solo(team);
    stow_device_array *buffer = NULL;
    claim *claims = calloc((size_t)team->size, sizeof *claims);
    stow_status status = claims ? STOW_CHECK_OUT(out) : STOW_NO_MEMORY();
    if (status == STOW_OK) status = make_claim(memory, box, options, &claims[team->rank], &buffer);
    stow_digest digests[] = {{"the number of dimensions", memory ? (uint64_t)memory->ndim : 0}};
    status = STOW_AGREE_ON(team, status, digests);
    if (status == STOW_OK) status = wrap_claims(team, memory, options, claims, &buffer, out);
    stow_device_array_destroy(buffer);
    free(claims);
    return stow_explain(status, "cannot wrap the memory");
}

stow_status stow_array_rewrap(stow_array *array, void *memory) {
    if (array->tiles) {
        const stow_device_tile *tile = array->tiles->tiles;
        STOW_TRY(stow_rewrap_callers_memory(tile->with_ghosts, memory, array->tiles->alignment));
        tile->cells->view.buffer = memory;
        return STOW_OK;
    }
    char *first = (char *)memory + array->ghost_bytes;
    if (first != array->local.data) STOW_TRY(stow_check_pointer_afresh(memory, "its new buffer"));
    array->local.data = array->storage.pieces[0] = first;
    return STOW_OK;
}
