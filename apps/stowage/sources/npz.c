/* NumPy's .npz: a zip archive of .npy files. */
#include "base/text.h"
#include "output/say.h"
#include "sources/libraries.h"
#include "sources/source.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEADER = 1 << 16 }; /* NumPy itself stops at 10,000 bytes */

static const libzip *lib;

typedef struct archive archive;

typedef struct member {
    archive *archive;
    zip_uint64_t index;
    char *name;     /* without .npy */
    char *obstacle; /* this and the header: once it is examined */
    stow_npy_header header;
    int64_t bytes, unread; /* of the elements */
    zip_file_t *stream;
} member;

struct archive {
    const char *path;
    zip_t *zip;
    member *members; /* sorted by name */
    int64_t count;
    char header[LONGEST_HEADER];
};

static bool cannot_read_member(const member *m, const char *cause) {
    return cannot_read(m->archive->path, m->name, cause);
}

static void close_stream(member *m) {
    if (m->stream) lib->fclose(m->stream);
    m->stream = NULL;
}

static bool open_stream(member *m) {
    close_stream(m);
    m->stream = lib->fopen_index(m->archive->zip, m->index, 0);
    return m->stream || cannot_read_member(m, lib->strerror(m->archive->zip));
}

static bool read_stream(member *m, void *data, int64_t bytes) {
    zip_int64_t got = lib->fread(m->stream, data, (zip_uint64_t)bytes);
    return got == bytes ||
           cannot_read_member(m, got < 0 ? lib->file_strerror(m->stream) : "it is truncated");
}

/* libzip compares the checksum only when a read meets the end. */
static bool finish_stream(member *m) {
    zip_int64_t got = lib->fread(m->stream, m->archive->header, 1);
    if (got != 0)
        cannot_read_member(m, got < 0 ? lib->file_strerror(m->stream) : "it is longer than stated");
    close_stream(m);
    return got == 0;
}

static bool is_first_box(const stow_view *box) {
    for (int a = 0; a < box->ndim; a++)
        if (box->start[a] != 0) return false;
    return true;
}

/* A commit that is tried again starts over, wherever the stream has got to. */
static stow_status read_cells(void *context, const stow_view *to) {
    member *m = context;
    if (is_first_box(to)) {
        if (!open_stream(m) || !read_stream(m, m->archive->header, m->header.offset))
            return STOW_ERR_IO;
        m->unread = m->bytes;
    }
    int64_t bytes = stow_view_count(to) * to->itemsize;
    if (!read_stream(m, to->data, bytes)) return STOW_ERR_IO;
    stow_npy_swap(&m->header, to->data, bytes);
    m->unread -= bytes;
    return m->unread > 0 || finish_stream(m) ? STOW_OK : STOW_ERR_IO;
}

static bool examine(member *m) {
    archive *a = m->archive;
    zip_stat_t about;
    if (lib->stat_index(a->zip, m->index, 0, &about) != 0)
        return cannot_read_member(m, lib->strerror(a->zip));
    if (!ends_with(about.name, ".npy")) {
        m->obstacle = formatted("it is not a .npy file");
        return true;
    }
    int64_t bytes = about.size < LONGEST_HEADER ? (int64_t)about.size : LONGEST_HEADER;
    if (!open_stream(m) || !read_stream(m, a->header, bytes)) return false;
    close_stream(m);
    stow_status status = stow_npy_parse(a->header, bytes, &m->header);
    if (status == STOW_ERR_DAMAGED) return cannot_read_member(m, stow_error_message());
    if (status != STOW_OK) {
        m->obstacle = formatted("%s", stow_error_message());
        return true;
    }
    m->bytes = m->header.form.itemsize;
    for (int i = 0; i < m->header.form.ndim; i++) m->bytes *= m->header.form.shape[i];
    return about.size == (zip_uint64_t)(m->header.offset + m->bytes) ||
           cannot_read_member(m, "its length is not that of its shape");
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const member *)a)->name, ((const member *)b)->name);
}

static int by_name_and_index(const void *first, const void *second) {
    const member *a = first, *b = second;
    return by_name(a, b) ? by_name(a, b) : (a->index > b->index) - (a->index < b->index);
}

/* Of several with one name, the last counts, as in NumPy. */
static void sort_members(archive *a) {
    qsort(a->members, (size_t)a->count, sizeof *a->members, by_name_and_index);
    int64_t kept = 0;
    for (int64_t i = 0; i < a->count; i++) {
        if (i + 1 < a->count && by_name(&a->members[i], &a->members[i + 1]) == 0)
            free(a->members[i].name);
        else
            a->members[kept++] = a->members[i];
    }
    a->count = kept;
}

static member *find_member(const archive *a, const char *name) {
    member wanted = {.name = formatted("%s", name)};
    member *found = bsearch(&wanted, a->members, (size_t)a->count, sizeof wanted, by_name);
    free(wanted.name);
    return found;
}

/* NULL unless the member's name gives another format away. */
static const char *other_format(const char *name) {
    if (ends_with(name, "data.pkl"))
        return "it is a PyTorch checkpoint; load it in Python, and save it with numpy.savez";
    if (ends_with(name, ".zarray") || ends_with(name, "zarr.json"))
        return "it is a zipped Zarr store; convert it to netCDF-4, as with xarray";
    if (strcmp(name, "xl/workbook.xml") == 0)
        return "it is an Excel workbook; load it in Python, and save it with numpy.save";
    return NULL;
}

static bool add_member(archive *a, zip_uint64_t index) {
    const char *name = lib->get_name(a->zip, index, 0);
    if (!name) return cannot_read(a->path, NULL, lib->strerror(a->zip));
    if (other_format(name)) return cannot_read(a->path, NULL, other_format(name));
    int length = (int)strlen(name) - (ends_with(name, ".npy") ? 4 : 0);
    if (length > 0 && !ends_with(name, "/"))
        a->members[a->count++] = (member){a, index, .name = formatted("%.*s", length, name)};
    return true;
}

static void close_archive(void *file) {
    archive *a = file;
    for (int64_t i = 0; i < a->count; i++) {
        close_stream(&a->members[i]);
        free(a->members[i].name);
        free(a->members[i].obstacle);
    }
    lib->discard(a->zip);
    free(a->members);
    free(a);
}

static void *open_archive(const char *path) {
    if (!(lib = load_libzip())) return NULL;
    int code = 0;
    zip_t *zip = lib->open(path, ZIP_RDONLY, &code);
    if (!zip) {
        zip_error_t error;
        lib->error_init_with_code(&error, code);
        fail("cannot read %s: it is a truncated or damaged zip archive (libzip says: %s)", path,
             lib->error_strerror(&error));
        lib->error_fini(&error);
        return NULL;
    }
    archive *a = zeroed(1, sizeof *a);
    int64_t count = lib->get_num_entries(zip, 0);
    a->path = path;
    a->zip = zip;
    a->members = zeroed(count + 1, sizeof *a->members);
    for (int64_t i = 0; i < count; i++) {
        if (add_member(a, (zip_uint64_t)i)) continue;
        close_archive(a);
        return NULL;
    }
    sort_members(a);
    return a;
}

static bool list(void *file, const listener *to) {
    const archive *a = file;
    for (member *m = a->members; m < a->members + a->count; m++) {
        if (!examine(m)) return false;
        to->dataset(to->context, m->name, m->obstacle);
    }
    return true;
}

static bool check(void *file, const char *dataset) {
    const archive *a = file;
    member *m = find_member(a, dataset);
    if (!m) return cannot_read(a->path, dataset, "the archive has no such array");
    return examine(m) && (!m->obstacle || cannot_read_member(m, m->obstacle));
}

static stow_status stage(void *file, const char *dataset, stow_shelf *shelf, const char *name,
                         const listener *to) {
    (void)to;
    member *m = find_member(file, dataset);
    return stage_reader(shelf, name, &m->header.form, read_cells, m);
}

const source_format npz_format = {open_archive, list, check, stage, close_archive};
