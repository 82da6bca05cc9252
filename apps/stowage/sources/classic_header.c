#include "sources/classic_header.h"

#include "base/allocate.h"

#include <math.h>
#include <netcdf.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_MEMBERS = 1000000, MOST_ATTRIBUTES = 8192 };

#define MALFORMED "its netCDF header is malformed"
#define TRUNCATED "it is truncated: its netCDF header describes more than the file holds"

/* Sizes are long doubles, which hold any offset exactly, and do not wrap round. */
typedef struct header {
    FILE *file;
    long double file_bytes;
    int version;
    const char *flaw; /* the first; every later number is then 0 */
    uint64_t dimensions, *lengths;
    long double fixed_end, first_record_end;
    long double record_bytes, unpadded_bytes; /* of all record variables, and of the last */
    int64_t record_variables;
} header;

static bool require(header *h, bool condition, const char *flaw) {
    if (!condition && !h->flaw) h->flaw = flaw;
    return !h->flaw;
}

static uint64_t number(header *h, int bytes) {
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++) {
        int byte = getc(h->file);
        if (!require(h, byte != EOF, TRUNCATED)) return 0;
        value = value << 8 | (uint64_t)byte;
    }
    return value;
}

static uint64_t count(header *h, uint64_t most, const char *flaw) {
    uint64_t value = number(h, h->version == 5 ? 8 : 4);
    return require(h, value <= most, flaw) ? value : 0;
}

static uint64_t any_count(header *h) { return count(h, INT64_MAX, MALFORMED); }

static uint64_t list_length(header *h, uint64_t most, const char *flaw) {
    number(h, 4); /* its tag */
    return count(h, most, flaw);
}

static long double padded(long double bytes) { return 4 * ceill(bytes / 4); }

static void skip(header *h, long double bytes) {
    if (require(h, bytes <= h->file_bytes, TRUNCATED))
        require(h, fseeko(h->file, (off_t)padded(bytes), SEEK_CUR) == 0, TRUNCATED);
}

static void skip_name(header *h) { skip(h, count(h, NC_MAX_NAME, MALFORMED)); }

static int itemsize(header *h) {
    static const int sizes[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8}; /* by nc_type */
    uint64_t type = number(h, 4), last = h->version == 5 ? NC_UINT64 : NC_DOUBLE;
    return require(h, type >= NC_BYTE && type <= last, MALFORMED) ? sizes[type] : 0;
}

static void skip_attributes(header *h) {
    uint64_t left = list_length(h, MOST_ATTRIBUTES, "it has a list of over 8192 attributes");
    for (; left > 0 && !h->flaw; left--) {
        skip_name(h);
        long double size = itemsize(h);
        skip(h, size * any_count(h));
    }
}

static void measure_variable(header *h) {
    skip_name(h);
    long double bytes = 1;
    bool has_records = false;
    for (uint64_t a = 0, ndim = count(h, NC_MAX_VAR_DIMS, MALFORMED); a < ndim; a++) {
        uint64_t dimension = any_count(h);
        if (!require(h, dimension < h->dimensions, MALFORMED)) return;
        has_records |= h->lengths[dimension] == 0;
        if (h->lengths[dimension] > 0) bytes = fminl(bytes * h->lengths[dimension], 0x1p100L);
    }
    skip_attributes(h);
    bytes *= itemsize(h);
    number(h, h->version == 5 ? 8 : 4); /* its size, which may have overflowed */
    long double *end = has_records ? &h->first_record_end : &h->fixed_end;
    *end = fmaxl(*end, number(h, h->version == 1 ? 4 : 8) + bytes);
    if (!has_records) return;
    h->record_variables++;
    h->record_bytes += padded(bytes);
    h->unpadded_bytes = bytes;
}

const char *classic_file_flaw(FILE *file) {
    struct stat about;
    header h = {file, .file_bytes = fstat(fileno(file), &about) == 0 ? about.st_size : 0};
    h.version = (int)(number(&h, 4) & 0xff);
    uint64_t records = any_count(&h);
    h.dimensions = list_length(&h, MOST_MEMBERS, "it has over 1000000 dimensions");
    h.lengths = zeroed((int64_t)h.dimensions + 1, sizeof *h.lengths);
    for (uint64_t i = 0; i < h.dimensions && !h.flaw; i++) {
        skip_name(&h);
        h.lengths[i] = any_count(&h);
    }
    skip_attributes(&h);
    uint64_t variables = list_length(&h, MOST_MEMBERS, "it has over 1000000 variables");
    for (uint64_t i = 0; i < variables && !h.flaw; i++) measure_variable(&h);
    free(h.lengths);
    long double stride = h.record_variables == 1 ? h.unpadded_bytes : h.record_bytes;
    long double records_end = records > 0 ? h.first_record_end + stride * (records - 1) : 0;
    require(&h, fmaxl(h.fixed_end, records_end) <= h.file_bytes, TRUNCATED);
    return h.flaw;
}
