/* What is stored, as a view on its file. */
#include "core/copy/form.h"
#include "core/os/pages.h"
#include "shelf/run/shelf.h"

#include <stdlib.h>
#include <stowage/stored.h>
#include <sys/mman.h>

struct stow_mapping {
    stow_view view;
    char *pages;
    size_t bytes;
};

/* A mapping keeps its open file, and with that the hold against pruning. */
static stow_status map_file(stow_reader *reader, const stow_location *location, int protection,
                            stow_mapping *m) {
    STOW_TRY(stow_reader_open(reader, location));
    STOW_TRY(stow_check_file(reader->file, location));
    stow_file_hold(reader->file);
    int64_t before = location->offset % stow_page_bytes();
    m->bytes += (size_t)before;
    char *pages = mmap(NULL, m->bytes, protection, MAP_PRIVATE | MAP_NORESERVE,
                       reader->file->descriptor, location->offset - before);
    if (pages == MAP_FAILED) return stow_io_error("map", reader->file->path.text);
    m->pages = pages;
    m->view.data = pages + before;
    return STOW_OK;
}

/* A small dataset is not aligned in its file, even for its dtype. */
static stow_status map_copy(stow_reader *reader, const stow_location *location, int protection,
                            stow_mapping *m) {
    char *pages = mmap(NULL, m->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return STOW_NO_MEMORY();
    m->view.data = m->pages = pages;
    STOW_TRY(stow_reader_fetch(reader, location, 0, (int64_t)m->bytes, pages));
    return mprotect(pages, m->bytes, protection) == 0 ? STOW_OK : STOW_NO_MEMORY();
}

static void unmap(stow_mapping *m) {
    if (m->pages) munmap(m->pages, m->bytes);
    m->pages = NULL;
}

/* It reads the file, since an I/O error under the pages would raise SIGBUS. */
static stow_status verify(stow_reader *reader, const stow_stored *stored, int copy) {
    const stow_stored one = {stored->name, stored->bytes, {stored->copies[copy]}};
    char *data = malloc((size_t)stow_block_bytes(one.bytes, 0));
    stow_status status = data ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t block = 0; block < stow_block_count(one.bytes) && status == STOW_OK; block++)
        status = stow_reader_block(reader, &one, block, data, NULL);
    free(data);
    return status;
}

static stow_status map_one(stow_reader *reader, const stow_stored *stored, int copy,
                           const stow_map_options *options, stow_mapping *m) {
    const int protection = options->copy_on_write ? PROT_READ | PROT_WRITE : PROT_READ;
    unmap(m);
    m->bytes = (size_t)stored->bytes;
    STOW_TRY((m->bytes < STOW_ALIGNED_BYTES ? map_copy : map_file)(reader, &stored->copies[copy],
                                                                   protection, m));
    const bool is_trusted =
        options->unverified || (reader->io->options.trusting && !options->verify);
    return is_trusted ? STOW_OK : verify(reader, stored, copy);
}

static stow_status map(const stow_shelf *shelf, const char *name, const stow_map_options *options,
                       stow_mapping *m) {
    STOW_TRY(STOW_CHECK_RESERVED(options, "the mapping's options"));
    if (options->verify && options->unverified)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "a mapping cannot be both verified and unverified");
    stow_dataset *dataset = NULL;
    STOW_TRY(stow_shelf_lookup_stored(shelf, name, &dataset));
    const stow_form form = stow_spec_form(&dataset->description->spec);
    const stow_stored stored = stow_stored_of(dataset);
    m->view = stow_form_view(&form, NULL);
    if (stored.bytes == 0) return STOW_OK;
    stow_reader reader = {.io = &shelf->io};
    stow_status status = map_one(&reader, &stored, 0, options, m);
    if (stow_reader_turns_to_spare(&reader, &stored, status))
        status = map_one(&reader, &stored, 1, options, m);
    stow_reader_close(&reader);
    if (status == STOW_OK) dataset->is_shown = true;
    return status;
}

stow_status stow_shelf_map(const stow_shelf *shelf, const char *name,
                           const stow_map_options *options, stow_mapping **out) {
    static const stow_map_options defaults;
    STOW_CLEAR_OUT(out);
    STOW_NEED(shelf);
    stow_mapping *m = calloc(1, sizeof *m);
    stow_status status = m ? map(shelf, name, options ? options : &defaults, m) : STOW_NO_MEMORY();
    if (status == STOW_OK)
        *out = m;
    else
        stow_mapping_destroy(m);
    return stow_shelf_explain(status, shelf, "map", name);
}

stow_view stow_mapping_view(const stow_mapping *mapping) {
    return mapping ? mapping->view : (stow_view){0};
}

void stow_mapping_destroy(stow_mapping *mapping) {
    if (mapping) unmap(mapping);
    free(mapping);
}
