/* Putting another file's dataset on a shelf, for the next commit to copy. */
#include "core/copy/view.h"
#include "core/numerics/dtype.h"
#include "import/attributes.h"
#include "import/file.h"
#include "shelf/api/api.h"

typedef struct file_source {
    stow_source source;
    const char *dataset; /* behind the path */
    char path[];
} file_source;

typedef struct copier {
    const stow_spec *spec;
    stow_sink *sink;
    STOW_LIST(char) scratch;
} copier;

static stow_status write_run(void *sink, int64_t offset, void *data, int64_t bytes) {
    return stow_sink_write(sink, offset, data, bytes);
}

static stow_status write_slab(void *context, const stow_view *slab) {
    copier *c = context;
    stow_view rows = *slab;
    stow_packed_strides(rows.ndim, rows.shape, rows.itemsize, STOW_ROW_MAJOR, rows.strides);
    if (memcmp(rows.strides, slab->strides, sizeof rows.strides) != 0) {
        if (!STOW_RESERVE(&c->scratch, stow_view_count(slab) * slab->itemsize))
            return STOW_NO_MEMORY();
        rows.data = c->scratch.items;
        stow_copy_elements(&rows, slab);
    }
    return stow_move_slab(c->spec, &rows, write_run, c->sink);
}

static stow_status write_dataset(const stow_source *source, const stow_spec *spec,
                                 stow_sink *sink) {
    const file_source *s = (const file_source *)source;
    stow_input input;
    copier c = {&input.spec, .sink = sink};
    if (stow_input_open(&input, s->path, s->dataset) == STOW_OK &&
        stow_check_same_in_file(&input.spec, spec) != STOW_OK)
        input.h5.status = STOW_FAIL(STOW_ERR_MISMATCH, "it has changed from %s to %s",
                                    STOW_TYPE_TEXT(spec), STOW_TYPE_TEXT(&input.spec));
    const stow_box all = stow_whole_box(input.spec.ndim, input.spec.shape);
    STOW_H5_TRY(&input.h5, stow_input_scan(&input, &all, write_slab, &c));
    free(c.scratch.items);
    return stow_explain(stow_input_close(&input), "cannot import %s%s%s", s->path,
                        *s->dataset ? ":" : "", s->dataset);
}

static stow_source *make_source(const char *path, const char *dataset) {
    const stow_path absolute = stow_absolute_path(path);
    file_source *s = calloc(1, sizeof *s + strlen(absolute.text) + strlen(dataset) + 2);
    if (!s) return NULL;
    s->source.write = write_dataset;
    s->dataset = memcpy(stpcpy(s->path, absolute.text) + 1, dataset, strlen(dataset) + 1);
    return &s->source;
}

/* What Stowage exported comes back as it was stored, with its order, its ghosts and its rows. */
static stow_status survey(const char *name, const char *path, const char *dataset,
                          stow_import_visitor *skipped, void *context, stow_puts *puts) {
    stow_attributes list = {0};
    stow_input input;
    stow_input_open(&input, path, dataset);
    stow_input_check(&input);
    const stow_description *stored =
        input.exported.stored ? input.exported.stored->description : NULL;
    STOW_H5_TRY(&input.h5, stored ? stow_attributes_apply_all(&list, &stored->attributes)
                                  : stow_input_attributes(&input, &list, skipped, context));
    STOW_H5_TRY(&input.h5, stow_puts_add(puts, name, stored ? &stored->spec : &input.spec, &list,
                                         make_source(path, dataset)));
    stow_attributes_free(&list);
    return stow_input_explain(stow_input_close(&input), path, dataset);
}

stow_status stow_shelf_import(stow_shelf *shelf, const char *name, const char *path,
                              const char *dataset, stow_import_visitor *skipped, void *context) {
    STOW_SHELF_ENTER(shelf);
    if (!path) path = "";
    if (!dataset) dataset = "";
    stow_puts puts = {0};
    stow_status status = stow_check_name(stow_bare_name(name));
    if (status == STOW_OK && shelf->io.team->rank == 0)
        status = survey(stow_bare_name(name), path, dataset, skipped, context, &puts);
    status = stow_shelf_agree(shelf, status, name,
                              stow_hash(dataset, strlen(dataset), stow_hash_text(path)));
    return stow_shelf_explain(stow_shelf_put(shelf, &puts, NULL, NULL, status), shelf, "import",
                              name);
}
