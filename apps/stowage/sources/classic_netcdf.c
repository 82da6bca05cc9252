/* Classic netCDF, in its three versions: CDF-1, 64-bit offsets and CDF-5. */
#include "base/text.h"
#include "output/say.h"
#include "sources/classic_header.h"
#include "sources/libraries.h"
#include "sources/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct classic classic;

typedef struct variable {
    const classic *file;
    int id, attributes;
} variable;

struct classic {
    const libnetcdf *nc;
    const char *path;
    int id, count, attributes;
    variable *variables;
};

typedef struct description {
    char name[NC_MAX_NAME + 1];
    stow_form form;
    phrase dimensions;
    const char *obstacle;
} description;

static stow_dtype dtype_of(nc_type type) {
    static const stow_dtype dtypes[NC_UINT64 + 1] = {
        [NC_BYTE] = STOW_I8,   [NC_CHAR] = STOW_TEXT,  [NC_SHORT] = STOW_I16,
        [NC_INT] = STOW_I32,   [NC_FLOAT] = STOW_F32,  [NC_DOUBLE] = STOW_F64,
        [NC_UBYTE] = STOW_U8,  [NC_USHORT] = STOW_U16, [NC_UINT] = STOW_U32,
        [NC_INT64] = STOW_I64, [NC_UINT64] = STOW_U64};
    return type >= 0 && type <= NC_UINT64 ? dtypes[type] : STOW_NO_DTYPE;
}

static bool went_well(const classic *c, int code) {
    return code == NC_NOERR || cannot_read(c->path, NULL, c->nc->strerror(code));
}

static bool describe(variable *v, description *d) {
    const classic *c = v->file;
    int dimensions[NC_MAX_VAR_DIMS];
    nc_type type = NC_NAT;
    *d = (description){0};
    if (!went_well(c, c->nc->inq_var(c->id, v->id, d->name, &type, &d->form.ndim, dimensions,
                                     &v->attributes)))
        return false;
    d->form.dtype = dtype_of(type);
    if (type == NC_CHAR) d->obstacle = "it holds strings, for which there is no dtype";
    if (d->form.ndim > STOW_MAX_DIMS) d->obstacle = "it has more than 8 dimensions";
    for (int a = 0; a < d->form.ndim && !d->obstacle; a++) {
        char name[NC_MAX_NAME + 1];
        size_t length = 0;
        if (!went_well(c, c->nc->inq_dim(c->id, dimensions[a], name, &length))) return false;
        d->form.shape[a] = (int64_t)length;
        extend(&d->dimensions, "%s%s", a ? ", " : "a shelf has no names for dimensions: ", name);
    }
    return true;
}

static stow_status read_cells(void *context, const stow_view *to) {
    const variable *v = context;
    size_t start[STOW_MAX_DIMS] = {0}, count[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < to->ndim; a++) {
        start[a] = (size_t)to->start[a];
        count[a] = (size_t)to->shape[a];
    }
    int code = v->file->nc->get_vara(v->file->id, v->id, start, count, to->data);
    return went_well(v->file, code) ? STOW_OK : STOW_ERR_IO;
}

/* Gives why it is left out, or NULL. */
static const char *copy_attribute(const variable *v, const char *key, stow_shelf *shelf,
                                  const char *name) {
    const classic *c = v->file;
    nc_type type = NC_NAT;
    size_t count = 0;
    int code = c->nc->inq_att(c->id, v->id, key, &type, &count);
    if (code != NC_NOERR) return c->nc->strerror(code);
    if (count > STOW_MAX_ATTR_BYTES) return "it is too long";
    if (count == 0 && type != NC_CHAR) return "it is empty";
    void *value = zeroed((int64_t)count + 1, sizeof(double));
    code = c->nc->get_att(c->id, v->id, key, value);
    stow_status status = STOW_OK;
    if (code == NC_NOERR)
        status = type == NC_CHAR
                     ? stow_shelf_set_text(shelf, name, key, value)
                     : stow_shelf_set_attr(shelf, name, key, dtype_of(type), (int64_t)count, value);
    free(value);
    if (code != NC_NOERR) return c->nc->strerror(code);
    return status == STOW_OK ? NULL : stow_error_message();
}

static variable *find_variable(const classic *c, const char *name) {
    int id = 0;
    return c->nc->inq_varid(c->id, name, &id) == NC_NOERR ? &c->variables[id] : NULL;
}

static stow_status stage(void *file, const char *dataset, stow_shelf *shelf, const char *name,
                         const listener *to) {
    const classic *c = file;
    variable *v = find_variable(c, dataset);
    description d;
    if (!v) cannot_read(c->path, dataset, "its name is malformed");
    if (!v || !describe(v, &d)) return STOW_ERR_IO;
    stow_status status = stage_reader(shelf, name, &d.form, read_cells, v);
    if (status != STOW_OK) return status;
    if (d.form.ndim > 0) to->skipped_attribute(to->context, "dimensions", d.dimensions.text);
    for (int i = 0; i < v->attributes; i++) {
        char key[NC_MAX_NAME + 1];
        if (!went_well(c, c->nc->inq_attname(c->id, v->id, i, key))) return STOW_ERR_IO;
        const char *obstacle = copy_attribute(v, key, shelf, name);
        if (obstacle) to->skipped_attribute(to->context, key, obstacle);
    }
    return STOW_OK;
}

static bool list(void *file, const listener *to) {
    const classic *c = file;
    for (int i = 0; i < c->attributes; i++) {
        char key[NC_MAX_NAME + 1];
        if (!went_well(c, c->nc->inq_attname(c->id, NC_GLOBAL, i, key))) return false;
        to->group_attribute(to->context, "/", key);
    }
    for (int i = 0; i < c->count; i++) {
        description d;
        if (!describe(&c->variables[i], &d)) return false;
        if (!*d.name) return cannot_read(c->path, NULL, "a variable has no name");
        to->dataset(to->context, d.name, d.obstacle);
    }
    return true;
}

static bool check(void *file, const char *dataset) {
    const classic *c = file;
    variable *v = find_variable(c, dataset);
    description d;
    if (!v) return cannot_read(c->path, dataset, "the file has no such variable");
    return describe(v, &d) && (!d.obstacle || cannot_read(c->path, dataset, d.obstacle));
}

static void close_file(void *file) {
    classic *c = file;
    c->nc->close(c->id);
    free(c->variables);
    free(c);
}

static bool is_sound(const char *path) {
    FILE *file = fopen(path, "rb");
    const char *flaw = file ? classic_file_flaw(file) : strerror(errno);
    if (file) fclose(file);
    return !flaw || cannot_read(path, NULL, flaw);
}

static void *open_file(const char *path) {
    classic c = {.path = path};
    if (!is_sound(path) || !(c.nc = load_libnetcdf())) return NULL;
    /* libnetcdf would take some relative paths for URLs. */
    char *absolute = realpath(path, NULL);
    bool is_open = went_well(&c, absolute ? c.nc->open(absolute, NC_NOWRITE, &c.id) : errno);
    free(absolute);
    if (!is_open || !went_well(&c, c.nc->inq(c.id, NULL, &c.count, &c.attributes, NULL)))
        return NULL;
    classic *file = zeroed(1, sizeof *file);
    *file = c;
    file->variables = zeroed(c.count + 1, sizeof *file->variables);
    for (int i = 0; i < c.count; i++) file->variables[i] = (variable){file, .id = i};
    return file;
}

const source_format classic_netcdf_format = {open_file, list, check, stage, close_file};
