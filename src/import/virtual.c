#include "import/virtual.h"

#include "import/caps.h"
#include "import/endless.h"
#include "import/exported.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    stow_h5 *h5;
    hid_t type;
    void *data; /* NULL to check only */
    int depth, nested_sources;
} reader;

/* The cells wanted of a dataset. */
typedef struct request {
    const stow_h5_dataset *dataset;
    hid_t in_file, in_memory;
} request;

static stow_status serve(reader *r, const request *wanted);

#if H5_VERSION_GE(1, 10, 7)
/* Cells of a virtual dataset, and where they come from. In the names, %b is a block's number. */
typedef struct mapping {
    hid_t in_virtual, in_source;
    stow_path file, name;
} mapping;

/* Sets `is_numbered` if the pattern has a %b. */
static stow_path expand(const char *pattern, hsize_t block, bool *is_numbered) {
    enum { LONGEST_NUMBER = 24 };
    stow_path out = {""};
    for (char *to = out.text; *pattern && to + LONGEST_NUMBER < out.text + sizeof out.text;) {
        if (*pattern == '%' && *++pattern == 'b') {
            to += snprintf(to, LONGEST_NUMBER, "%ju", (uintmax_t)block);
            *is_numbered = true;
        } else {
            *to++ = *pattern;
        }
        pattern += *pattern != '\0';
    }
    return out;
}

static bool is_scalar(hid_t space) { return H5Sget_simple_extent_ndims(space) == 0; }

/* The cells of `to` that correspond to those of `from` that are in `part`. */
static hid_t project(stow_h5 *h5, hid_t from, hid_t to, hid_t part) {
    if (is_scalar(from) || is_scalar(to)) return to;
    return stow_h5_own(h5, H5Sselect_project_intersection(from, to, part));
}

static stow_status misfit(void) {
    return STOW_FAIL(STOW_ERR_MISMATCH, "its shape does not fit the cells that are taken from it");
}

/* `in_virtual` is the mapping's, or one block of it. */
static stow_status read_source(reader *r, const request *wanted, const mapping *m, hid_t in_virtual,
                               const stow_member *member, const stow_h5_dataset *source) {
    stow_h5 *h5 = r->h5;
    hid_t in_source = stow_h5_own(h5, H5Dget_space(source->handle));
    if (H5Sget_select_type(m->in_source) != H5S_SEL_ALL) {
        hid_t whole = in_source;
        if (H5Sget_simple_extent_ndims(whole) != H5Sget_simple_extent_ndims(m->in_source))
            return misfit();
        in_source = stow_h5_own(h5, H5Scopy(m->in_source));
        stow_h5_ok(h5, H5Sextent_copy(in_source, whole));
    }
    stow_endless from = stow_endless_of(in_source), to = stow_endless_of(in_virtual);
    if (from.is_endless && to.is_endless) {
        hsize_t slices = stow_endless_slices(&from);
        in_source = stow_endless_select(h5, &from, 0, slices);
        in_virtual = stow_endless_select(h5, &to, 0, slices);
    }
    STOW_TRY(h5->status);
    hssize_t count = H5Sget_select_npoints(in_source);
    if (count != H5Sget_select_npoints(in_virtual)) return misfit();
    if (count == 0) return STOW_OK;
    if (H5Sselect_valid(in_source) <= 0) return misfit();
    if (H5Sselect_valid(in_virtual) <= 0)
        return STOW_FAIL(STOW_ERR_IO, "HDF5 has left it out of the virtual dataset's shape, as it "
                                      "does while another program locks the file");
    request inner = {source, H5I_INVALID_HID, H5I_INVALID_HID};
    if (r->data) {
        inner.in_memory = project(h5, wanted->in_file, wanted->in_memory, in_virtual);
        if (H5Sget_select_npoints(inner.in_memory) <= 0) return h5->status;
        inner.in_file = project(h5, in_virtual, in_source, wanted->in_file);
        STOW_TRY(stow_exported_verify(h5, member, source->handle, inner.in_file));
    }
    r->depth++;
    STOW_H5_TRY(h5, serve(r, &inner));
    r->depth--;
    return h5->status;
}

static bool touches(reader *r, const request *wanted, hid_t in_virtual) {
    if (!r->data || is_scalar(in_virtual) || stow_endless_of(in_virtual).is_endless) return true;
    hsize_t lo[H5S_MAX_RANK], hi[H5S_MAX_RANK];
    return stow_h5_ok(r->h5, H5Sget_select_bounds(wanted->in_file, lo, hi)) &&
           H5Sselect_intersect_block(in_virtual, lo, hi) != 0;
}

static stow_status visit_source(reader *r, const request *wanted, const mapping *m,
                                hid_t in_virtual, hsize_t block) {
    stow_h5 *h5 = r->h5;
    if (r->depth > 0 && ++r->nested_sources > STOW_MOST_NESTED_SOURCES)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "the nested virtual datasets have over %d sources",
                         STOW_MOST_NESTED_SOURCES);
    bool is_numbered = false;
    stow_path file = expand(m->file.text, block, &is_numbered);
    stow_path name = expand(m->name.text, block, &is_numbered);
    stow_path own = stow_file_of_object(h5, wanted->dataset->handle), path = own;
    if (strcmp(file.text, ".") != 0)
        STOW_TRY(stow_find_linked_file(own.text, file.text, "HDF5_VDS_PREFIX", &path));
    hid_t root = strcmp(file.text, ".") == 0
                     ? stow_h5_own(h5, H5Gopen2(wanted->dataset->handle, "/", H5P_DEFAULT))
                     : stow_open_foreign_file(h5, path.text, NULL);
    stow_member member = stow_follow_links(h5, root, name.text);
    stow_h5_dataset source = stow_open_dataset(h5, &member);
    STOW_H5_TRY(h5, read_source(r, wanted, m, in_virtual, &member, &source));
    return stow_explain(h5->status, "its source %s:%s", path.text, name.text);
}

/* Each block has a source of its own. The first that lies outside the shape must have none. */
static stow_status visit_blocks(reader *r, const request *wanted, const mapping *m) {
    stow_h5 *h5 = r->h5;
    stow_endless blocks = stow_endless_of(m->in_virtual);
    if (!blocks.is_endless) return STOW_FAIL(STOW_ERR_DAMAGED, "its sources' names are malformed");
    for (hsize_t block = 0, size = blocks.block[blocks.axis]; h5->status == STOW_OK; block++) {
        if (block == STOW_MOST_MEMBERS)
            return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it has over %d sources", STOW_MOST_MEMBERS);
        int64_t mark = h5->handles.count;
        hid_t cells = stow_endless_select(h5, &blocks, block, size);
        bool is_outside = H5Sselect_valid(cells) <= 0;
        if (is_outside || touches(r, wanted, cells))
            STOW_H5_TRY(h5, visit_source(r, wanted, m, cells, block));
        stow_h5_close_since(h5, mark);
        if (is_outside) return h5->status == STOW_ERR_NOT_FOUND ? h5->status = STOW_OK : h5->status;
    }
    return h5->status;
}

static stow_status visit_mapping(reader *r, const request *wanted, hid_t whole, size_t i) {
    stow_h5 *h5 = r->h5;
    hid_t options = wanted->dataset->options;
    mapping m;
    m.in_virtual = stow_h5_own(h5, H5Pget_virtual_vspace(options, i));
    if (!stow_h5_ok(h5, H5Sextent_copy(m.in_virtual, whole))) return h5->status;
    if (H5Sget_select_type(m.in_virtual) == H5S_SEL_NONE || !touches(r, wanted, m.in_virtual))
        return h5->status;
    m.in_source = stow_h5_own(h5, H5Pget_virtual_srcspace(options, i));
    if (!stow_h5_ok(h5, H5Pget_virtual_filename(options, i, m.file.text, sizeof m.file.text - 1)) ||
        !stow_h5_ok(h5, H5Pget_virtual_dsetname(options, i, m.name.text, sizeof m.name.text - 1)))
        return h5->status;
    m.file.text[sizeof m.file.text - 1] = m.name.text[sizeof m.name.text - 1] = '\0';
    bool is_numbered = false;
    expand(m.file.text, 0, &is_numbered);
    expand(m.name.text, 0, &is_numbered);
    return is_numbered ? visit_blocks(r, wanted, &m) : visit_source(r, wanted, &m, m.in_virtual, 0);
}
#else
static stow_status visit_mapping(reader *r, const request *wanted, hid_t whole, size_t i) {
    (void)r, (void)wanted, (void)whole, (void)i;
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "a virtual dataset needs HDF5 1.10.7 or later");
}
#endif

/* For the cells that no source covers. */
static stow_status fill(reader *r, const request *wanted) {
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    void *value = calloc(1, H5Tget_size(r->type));
    if (!value) return STOW_NO_MEMORY();
    stow_h5_ok(r->h5, H5Pfill_value_defined(wanted->dataset->options, &kind));
    if (kind == H5D_FILL_VALUE_USER_DEFINED)
        stow_h5_ok(r->h5, H5Pget_fill_value(wanted->dataset->options, r->type, value));
    stow_h5_ok(r->h5, H5Dfill(value, r->type, r->data, r->type, wanted->in_memory));
    free(value);
    return r->h5->status;
}

static stow_status serve(reader *r, const request *wanted) {
    stow_h5 *h5 = r->h5;
    const stow_h5_dataset *d = wanted->dataset;
    if (H5Pget_layout(d->options) != H5D_VIRTUAL) {
        if (r->data)
            stow_h5_ok(h5, H5Dread(d->handle, r->type, wanted->in_memory, wanted->in_file,
                                   H5P_DEFAULT, r->data));
        return h5->status;
    }
    if (r->depth > STOW_DEEPEST_VIRTUAL_DATASET)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "its virtual datasets nest too deeply");
    if (r->data) STOW_TRY(fill(r, wanted));
    size_t count = 0;
    hid_t whole = stow_h5_own(h5, H5Dget_space(d->handle));
    stow_h5_ok(h5, H5Pget_virtual_count(d->options, &count));
    for (size_t i = 0; i < count && h5->status == STOW_OK; i++) {
        int64_t mark = h5->handles.count;
        h5->status = visit_mapping(r, wanted, whole, i);
        stow_h5_close_since(h5, mark);
    }
    return h5->status;
}

stow_status stow_read_selection(stow_h5 *h5, const stow_h5_dataset *dataset, hid_t type,
                                hid_t in_memory, hid_t in_file, void *data) {
    reader r = {.h5 = h5, .type = type, .data = data};
    return STOW_H5_TRY(h5, serve(&r, &(request){dataset, in_file, in_memory}));
}

stow_status stow_check_sources(stow_h5 *h5, const stow_h5_dataset *dataset) {
    return stow_read_selection(h5, dataset, H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID,
                               NULL);
}
