#include "local/piece.h"

#include "core/copy/view.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define MAGIC 0x3165636569705453 /* "STpiece1" */
#define BLOCK_BYTES (256 * STOW_KIB)
#define BATCH_BYTES (4 * STOW_MIB)

enum { PART_ALIGNMENT = 64 };

/* The table of parts follows. */
typedef struct head {
    uint64_t magic;
    stow_piece_id id;
    int64_t parts;
    uint64_t hash; /* of the above and the table */
} head;

int64_t stow_part_block(const stow_part *part) {
    return stow_max64(BLOCK_BYTES / part->itemsize, 1);
}

int64_t stow_part_batch(const stow_part *part) {
    const int64_t block = stow_part_block(part);
    return stow_min64(block * stow_max64(BATCH_BYTES / (block * part->itemsize), 1),
                      stow_part_count(part));
}

stow_box stow_turn_box(int ndim, const stow_box *box, stow_order order) {
    stow_box turned = {{0}, {0}};
    for (int a = 0; a < ndim; a++) {
        turned.lo[a] = box->lo[stow_nested_axis(order, ndim, a)];
        turned.hi[a] = box->hi[stow_nested_axis(order, ndim, a)];
    }
    return turned;
}

static uint64_t hash_head(const head *h, const stow_parts *parts) {
    const uint64_t seed = stow_hash(h, offsetof(head, hash), 0);
    return parts->count ? stow_hash(parts->items, (size_t)parts->count * sizeof(stow_part), seed)
                        : seed;
}

static char *allocate_batch(const stow_parts *parts) {
    int64_t bytes = 1;
    STOW_FOR_EACH(part, *parts) bytes = stow_max64(bytes, stow_part_batch(part) * part->itemsize);
    return aligned_alloc(PART_ALIGNMENT, (size_t)stow_round_up(bytes, PART_ALIGNMENT));
}

static stow_status lay_out(stow_array *const *arrays, int64_t count, stow_parts *parts,
                           int64_t *bytes) {
    for (int64_t i = 0; i < count; i++) {
        const stow_array *array = arrays[i];
        const stow_box own = stow_partition_box(&array->partition, array->team->rank);
        const stow_part part = {i, array->spec.ndim, array->spec.itemsize,
                                .box = stow_turn_box(array->spec.ndim, &own, array->spec.order)};
        if (stow_array_own_bytes(array) > 0 &&
            stow_partition_is_first_clone(&array->partition, array->team->rank))
            STOW_TRY(STOW_APPEND(parts, part));
    }
    *bytes = (int64_t)sizeof(head) + parts->count * (int64_t)sizeof(stow_part);
    STOW_FOR_EACH(part, *parts) {
        part->offset = stow_round_up(*bytes, PART_ALIGNMENT);
        *bytes = part->offset + stow_part_count(part) * part->itemsize;
    }
    return STOW_OK;
}

static bool lies_packed(const stow_array *array) {
    const stow_view *local = &array->local;
    int64_t strides[STOW_MAX_DIMS];
    stow_packed_strides(local->ndim, local->shape, local->itemsize, array->spec.order, strides);
    for (int a = 0; a < local->ndim; a++)
        if (local->shape[a] > 1 && local->strides[a] != strides[a]) return false;
    return !array->tiles;
}

/* So many of this rank's cells, from the one at `first` in the array's order. */
static stow_status pack(const stow_array *array, int64_t first, int64_t count, char *buffer) {
    const stow_view *local = &array->local;
    const stow_order order = array->spec.order;
    stow_view to = {NULL, local->dtype, local->ndim, .itemsize = local->itemsize};
    for (int64_t done = 0; done < count; done += stow_view_count(&to)) {
        const stow_box box =
            stow_leading_box(to.ndim, local->shape, order, first + done, count - done);
        to.data = buffer + done * to.itemsize;
        stow_box_shape(to.ndim, &box, to.shape);
        for (int a = 0; a < to.ndim; a++) to.start[a] = local->start[a] + box.lo[a];
        stow_packed_strides(to.ndim, to.shape, to.itemsize, order, to.strides);
        STOW_TRY(stow_array_read_cells(array, &to));
    }
    return STOW_OK;
}

/* On the host a block is packed on its own, so that it is still in the cache to be hashed. */
static stow_status store_part(const stow_recycled *file, const stow_array *array, stow_part *part,
                              char *buffer) {
    const int64_t count = stow_part_count(part), block = stow_part_block(part);
    const int64_t batch = array->tiles ? stow_part_batch(part) : block, size = part->itemsize;
    const bool is_packed = lies_packed(array);
    for (int64_t first = 0; first < count; first += block) {
        if (!is_packed && first % batch == 0)
            STOW_TRY(pack(array, first, stow_min64(batch, count - first), buffer));
        const char *data = is_packed ? (const char *)array->local.data + first * size
                                     : buffer + first % batch * size;
        STOW_TRY(stow_recycled_put(file, part->offset + first * size, data,
                                   stow_min64(block, count - first) * size, &part->hash));
    }
    return STOW_OK;
}

static stow_status store_parts(const stow_recycled *file, stow_piece_id id,
                               stow_array *const *arrays, const stow_parts *parts, char *buffer) {
    head h = {MAGIC, id, .parts = parts->count};
    STOW_TRY(stow_recycled_put(file, 0, &(head){0}, sizeof h, NULL));
    STOW_FOR_EACH(part, *parts) STOW_TRY(store_part(file, arrays[part->dataset], part, buffer));
    h.hash = hash_head(&h, parts);
    if (parts->count > 0)
        STOW_TRY(stow_recycled_put(file, sizeof h, parts->items,
                                   parts->count * (int64_t)sizeof(stow_part), NULL));
    return stow_recycled_put(file, 0, &h, sizeof h, NULL);
}

stow_status stow_piece_store(stow_recycled *file, const char *path, stow_piece_id id,
                             stow_array *const *arrays, int64_t count, int64_t *bytes) {
    stow_parts parts = {0};
    char *buffer = NULL;
    stow_status status = lay_out(arrays, count, &parts, bytes);
    if (status == STOW_OK)
        status = stow_recycled_prepare(file, path, *bytes, arrays[0]->team->host_size);
    if (status == STOW_OK && !(buffer = allocate_batch(&parts))) status = STOW_NO_MEMORY();
    if (status == STOW_OK) status = store_parts(file, id, arrays, &parts, buffer);
    free(buffer);
    free(parts.items);
    return status;
}

static stow_status damaged(const stow_file *file) {
    return STOW_FAIL(STOW_ERR_DAMAGED, "%s does not match its checksum", file->path.text);
}

stow_status stow_part_read(const stow_file *file, const stow_part *part, int64_t first,
                           char *buffer, uint64_t *chain) {
    const int64_t count = stow_part_count(part), block = stow_part_block(part);
    const int64_t end = stow_min64(first + stow_part_batch(part), count), size = part->itemsize;
    for (int64_t at = first; at < end; at += block) {
        char *data = buffer + (at - first) * size;
        const int64_t bytes = stow_min64(block, end - at) * size;
        STOW_TRY(stow_file_read(file, data, bytes, part->offset + at * size));
        *chain = stow_extend_chain(*chain, data, bytes);
    }
    return end < count || *chain == part->hash ? STOW_OK : damaged(file);
}

static stow_status read_table(const stow_file *file, stow_piece_id id, stow_parts *parts) {
    head h;
    int64_t bytes = 0;
    STOW_TRY(stow_file_size(file, &bytes));
    STOW_TRY(stow_file_read(file, &h, sizeof h, 0));
    if (h.id.commit != id.commit)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "%s is of another commit", file->path.text);
    if (h.magic != MAGIC || h.id.rank != id.rank || h.parts < 0 ||
        h.parts > bytes / (int64_t)sizeof(stow_part))
        return damaged(file);
    if (!STOW_RESERVE(parts, h.parts)) return STOW_NO_MEMORY();
    parts->count = h.parts;
    STOW_TRY(stow_file_read(file, parts->items, h.parts * (int64_t)sizeof(stow_part), sizeof h));
    return hash_head(&h, parts) == h.hash ? STOW_OK : damaged(file);
}

static stow_status read_parts(const stow_file *file, const stow_parts *parts, char *buffer) {
    STOW_FOR_EACH(part, *parts) {
        uint64_t chain = 0;
        for (int64_t first = 0; first < stow_part_count(part); first += stow_part_batch(part))
            STOW_TRY(stow_part_read(file, part, first, buffer, &chain));
    }
    return STOW_OK;
}

stow_status stow_piece_check(const char *path, stow_piece_id id, stow_parts *parts) {
    stow_file file;
    char *buffer = NULL;
    stow_status status = stow_file_open(&file, path, O_RDONLY);
    if (status != STOW_OK) return file.error == ENOENT ? STOW_ERR_NOT_FOUND : status;
    status = read_table(&file, id, parts);
    if (status == STOW_OK)
        status =
            (buffer = allocate_batch(parts)) ? read_parts(&file, parts, buffer) : STOW_NO_MEMORY();
    free(buffer);
    stow_file_drop(&file);
    return status;
}
