/* What is stored, as a view on its file. */
#include "core/os/pages.h"
#include "shelf/shelf.h"

#include <stdlib.h>
#include <stowage/stored.h>
#include <sys/mman.h>

struct stow_mapping {
    stow_view view;
    char *pages;
    size_t bytes;
};

/* A mapping keeps its open file, and with that the hold against pruning. */
static stow_status map_file(stow_reader *reader, const stow_berth *berth, int protection,
                            stow_mapping *m) {
    STOW_TRY(stow_reader_open(reader, &berth->volume));
    STOW_TRY(stow_format_check_volume(reader->file, &berth->volume));
    stow_file_hold(reader->file);
    int64_t before = berth->offset % stow_page_bytes();
    m->bytes += (size_t)before;
    char *pages = mmap(NULL, m->bytes, protection, MAP_PRIVATE | MAP_NORESERVE,
                       reader->file->descriptor, berth->offset - before);
    if (pages == MAP_FAILED) return stow_io_error("map", reader->file->path.text);
    m->pages = pages;
    m->view.data = pages + before;
    return STOW_OK;
}

/* A small dataset is not aligned in its file, even for its dtype. */
static stow_status map_copy(stow_reader *reader, const stow_berth *berth, int protection,
                            stow_mapping *m) {
    char *pages = mmap(NULL, m->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return STOW_NO_MEMORY();
    m->view.data = m->pages = pages;
    STOW_TRY(stow_reader_fetch(reader, berth, 0, (int64_t)m->bytes, pages));
    return mprotect(pages, m->bytes, protection) == 0 ? STOW_OK : STOW_NO_MEMORY();
}

static stow_status map(const stow_shelf *shelf, const char *name, const stow_map_options *options,
                       stow_mapping *m) {
    STOW_TRY(STOW_CHECK_RESERVED(options, "the mapping's options"));
    stow_entry *entry = NULL;
    STOW_TRY(stow_shelf_lookup_stored(shelf, name, &entry));
    const stow_spec *spec = &entry->stored;
    m->view = (stow_view){.dtype = spec->dtype, .ndim = spec->ndim, .itemsize = spec->itemsize};
    for (int a = 0; a < spec->ndim; a++) m->view.shape[a] = spec->shape[a];
    stow_packed_strides(spec->ndim, spec->shape, spec->itemsize, spec->order, m->view.strides);
    m->bytes = (size_t)stow_spec_bytes(spec);
    if (m->bytes == 0) return STOW_OK;
    stow_reader reader = {.shelf = shelf};
    int protection = options->copy_on_write ? PROT_READ | PROT_WRITE : PROT_READ;
    stow_status status = (m->bytes < STOW_ALIGNED_BYTES ? map_copy : map_file)(
        &reader, &entry->berth, protection, m);
    stow_reader_close(&reader);
    return status;
}

stow_status stow_shelf_map(const stow_shelf *shelf, const char *name,
                           const stow_map_options *options, stow_mapping **out) {
    static const stow_map_options defaults;
    if (!options) options = &defaults;
    STOW_NEED(out);
    *out = NULL;
    STOW_NEED(shelf);
    stow_mapping *m = calloc(1, sizeof *m);
    stow_status status =
        stow_shelf_explain(m ? map(shelf, name, options, m) : STOW_NO_MEMORY(), shelf, "map", name);
    if (status == STOW_OK && options->verify) status = stow_shelf_verify(shelf, name, NULL, NULL);
    if (status == STOW_OK)
        *out = m;
    else
        stow_mapping_destroy(m);
    return status;
}

stow_view stow_mapping_view(const stow_mapping *mapping) {
    return mapping ? mapping->view : (stow_view){0};
}

void stow_mapping_destroy(stow_mapping *mapping) {
    if (mapping && mapping->pages) munmap(mapping->pages, mapping->bytes);
    free(mapping);
}
