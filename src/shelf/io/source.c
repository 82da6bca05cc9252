#include "shelf/io/source.h"

#include "core/copy/view.h"
#include "shelf/io/reader.h"
#include "shm/pack/pack.h"

struct stow_sink {
    const stow_io *io;
    const stow_file *file;
    const stow_location *location;
    int64_t bytes;
    int64_t blocks, filled; /* that are written and hashed; bytes of the next, in `block` */
    bool is_out_of_order;
    char *block;
    uint64_t *hashes;
};

static stow_status flush(stow_sink *s) {
    const int64_t offset = s->location->offset + s->blocks * STOW_BLOCK_BYTES, bytes = s->filled;
    s->filled = 0;
    if (bytes == stow_block_bytes(s->bytes, s->blocks))
        s->hashes[s->blocks++] = stow_hash(s->block, (size_t)bytes, 0);
    STOW_TRY(stow_file_write(s->file, s->block, bytes, offset));
    if (bytes == STOW_BLOCK_BYTES && s->blocks % 16 == 0)
        stow_file_start_writeback(s->file, 16 * bytes, offset - 15 * bytes);
    return STOW_OK;
}

stow_status stow_sink_write(stow_sink *s, int64_t offset, const void *data, int64_t bytes) {
    stow_io_advance(s->io, bytes);
    s->is_out_of_order |= offset != s->blocks * STOW_BLOCK_BYTES + s->filled;
    if (s->is_out_of_order)
        return stow_file_write(s->file, data, bytes, s->location->offset + offset);
    for (int64_t done = 0, taken = 0; done < bytes; done += taken) {
        const int64_t room = stow_block_bytes(s->bytes, s->blocks) - s->filled;
        taken = stow_min64(room, bytes - done);
        memcpy(s->block + s->filled, (const char *)data + done, (size_t)taken);
        s->filled += taken;
        if (taken == room) STOW_TRY(flush(s));
    }
    return STOW_OK;
}

static stow_status finish(stow_sink *s) {
    if (s->filled) STOW_TRY(flush(s));
    for (; s->blocks < stow_block_count(s->bytes); s->blocks++) {
        const int64_t bytes = stow_block_bytes(s->bytes, s->blocks);
        STOW_TRY(stow_file_read(s->file, s->block, bytes,
                                s->location->offset + s->blocks * STOW_BLOCK_BYTES));
        s->hashes[s->blocks] = stow_hash(s->block, (size_t)bytes, 0);
    }
    return stow_write_checksums(s->file, s->location, 0, s->blocks, s->hashes);
}

stow_status stow_source_write(const stow_source *source, const stow_io *io,
                              const stow_dataset *dataset, const stow_file *file) {
    const int64_t bytes = stow_dataset_bytes(dataset);
    stow_sink sink = {io,
                      file,
                      dataset->copies,
                      bytes,
                      .block = malloc((size_t)stow_block_bytes(bytes, 0) + 1),
                      .hashes = calloc((size_t)stow_block_count(bytes) + 1, sizeof(uint64_t))};
    stow_status status = sink.block && sink.hashes
                             ? source->write(source, &dataset->description->spec, &sink)
                             : STOW_NO_MEMORY();
    if (status == STOW_OK) status = finish(&sink);
    free(sink.block);
    free(sink.hashes);
    return status;
}

void stow_source_free(stow_source *source) {
    if (source && source->release) source->release(source);
    free(source);
}

typedef struct cell_source {
    stow_source source;
    stow_cell_reader *read;
    void *context;
    stow_view view;
    stow_pack *pack;
} cell_source;

static stow_status write_cells(const stow_source *source, const stow_spec *spec, stow_sink *sink) {
    const cell_source *s = (const cell_source *)source;
    const int64_t count = stow_shape_count(spec->ndim, spec->shape);
    const int64_t most = stow_min64(stow_divide_up(STOW_BLOCK_BYTES, spec->itemsize), count);
    stow_view to = {malloc((size_t)(most * spec->itemsize) + 1), spec->dtype, spec->ndim,
                    .itemsize = spec->itemsize};
    stow_status status = to.data ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t first = 0; first < count && status == STOW_OK; first += stow_view_count(&to)) {
        const stow_box box = stow_leading_box(spec->ndim, spec->shape, spec->order, first, most);
        stow_box_shape(spec->ndim, &box, to.shape);
        memcpy(to.start, box.lo, sizeof to.start);
        stow_packed_strides(to.ndim, to.shape, to.itemsize, spec->order, to.strides);
        status = s->read(s->context, &to);
        if (status != STOW_OK)
            stow_set_message("the function that gives its cells failed");
        else
            status = stow_sink_write(sink, first * to.itemsize, to.data,
                                     stow_view_count(&to) * to.itemsize);
    }
    free(to.data);
    return status;
}

static void release_pack(stow_source *source) { stow_pack_close(((cell_source *)source)->pack); }

stow_source *stow_source_of_reader(stow_cell_reader *read, void *context) {
    cell_source *s = malloc(sizeof *s);
    if (s) *s = (cell_source){{write_cells, release_pack}, read, .context = context};
    return (stow_source *)s;
}

static stow_status copy_from_view(void *view, const stow_view *to) {
    const stow_box box = stow_view_box(to);
    const stow_view from = stow_view_of_box(view, &box);
    stow_copy_elements(to, &from);
    return STOW_OK;
}

stow_source *stow_source_of_view(const stow_view *view, const stow_pack *pack) {
    cell_source *s = (cell_source *)stow_source_of_reader(copy_from_view, NULL);
    if (!s) return NULL;
    s->view = *view;
    memset(s->view.start, 0, sizeof s->view.start);
    s->context = &s->view;
    s->pack = pack ? stow_pack_hold(pack) : NULL;
    return &s->source;
}
