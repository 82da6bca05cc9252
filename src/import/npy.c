#include "import/npy.h"

#include "core/geometry/box.h"
#include "core/numerics/dtype.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = 6, LENGTH_AT = 8, LONGEST_HEADER = 1 << 20, MOST_DIGITS = 18 };

bool stow_is_npy(const stow_file *file) {
    char start[MAGIC_BYTES];
    return stow_file_read(file, start, sizeof start, 0) == STOW_OK &&
           memcmp(start, MAGIC, sizeof start) == 0;
}

static stow_status malformed(const char *what) {
    return STOW_FAIL(STOW_ERR_DAMAGED, "its .npy header is malformed: expected %s", what);
}

/* The header is a Python dictionary. Each of these moves `at` past what it takes. */
static bool take(const char **at, const char *word) {
    *at += strspn(*at, " \t\r\n");
    bool is_there = strncmp(*at, word, strlen(word)) == 0;
    if (is_there) *at += strlen(word);
    return is_there;
}

static bool take_string(const char **at, char *text, size_t room) {
    if (!take(at, "'") && !take(at, "\"")) return false;
    const char *end = strchr(*at, (*at)[-1]);
    if (!end || (size_t)(end - *at) >= room) return false;
    memcpy(text, *at, (size_t)(end - *at));
    text[end - *at] = '\0';
    *at = end + 1;
    return true;
}

static bool take_number(const char **at, int64_t *number) {
    take(at, "");
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS) return false;
    *number = strtoll(*at, NULL, 10);
    *at += digits;
    return true;
}

static stow_status take_shape(const char **at, stow_npy_header *npy) {
    stow_form *form = &npy->form;
    if (!take(at, "(")) return malformed("a tuple as the shape");
    for (bool may_go_on = true; !take(at, ")"); may_go_on = take(at, ",")) {
        int64_t extent = 0;
        if (!may_go_on || !take_number(at, &extent)) return malformed("whole numbers in the shape");
        if (form->ndim == STOW_MAX_DIMS)
            return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it has more than %d dimensions", STOW_MAX_DIMS);
        form->shape[form->ndim++] = extent;
        take(at, "L"); /* as Python 2 wrote them */
    }
    return STOW_OK;
}

static stow_status take_order(const char **at, stow_npy_header *npy) {
    if (take(at, "False")) return STOW_OK;
    npy->form.order = STOW_COLUMN_MAJOR;
    return take(at, "True") ? STOW_OK : malformed("True or False as fortran_order");
}

static stow_dtype dtype_of(char kind, int64_t itemsize) {
    static const char kinds[] = "?biiiiuuuuf?ffcc"; /* in the order of stow_dtype */
    for (stow_dtype dtype = STOW_BOOL; dtype <= STOW_C128 && kind != '?'; dtype++)
        if (kinds[dtype] == kind && stow_dtype_size(dtype) == itemsize) return dtype;
    return kind == 'V' && itemsize > 0 ? STOW_OPAQUE : STOW_NO_DTYPE;
}

static stow_status no_dtype(char kind) {
    const char *what = "elements that are not numbers";
    if (kind == '[') what = "compound records";
    if (kind == 'S' || kind == 'U') what = "strings";
    if (kind == 'O') what = "Python objects";
    if (kind == 'M' || kind == 'm') what = "dates or durations";
    if (kind == 'f' || kind == 'c') what = "long double or other unusual floating-point numbers";
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it holds %s, for which there is no dtype", what);
}

static stow_status take_dtype(const char **at, stow_npy_header *npy) {
    char text[64];
    stow_form *form = &npy->form;
    if (take(at, "[")) return no_dtype('[');
    if (!take_string(at, text, sizeof text) || strlen(text) < 2) return malformed("a dtype");
    const char *kind = text + (strchr("<>|=", *text) != NULL), *size = kind + 1;
    if (take_number(&size, &form->itemsize) && !*size)
        form->dtype = dtype_of(*kind, form->itemsize);
    if (form->dtype == STOW_NO_DTYPE) return no_dtype(*kind);
    if (*text == '>' && form->dtype != STOW_OPAQUE)
        npy->swapped_run = form->itemsize / (stow_dtype_is_complex(form->dtype) ? 2 : 1);
    return STOW_OK;
}

static stow_status parse(const char *at, stow_npy_header *npy) {
    static const struct {
        const char *key;
        stow_status (*take_value)(const char **at, stow_npy_header *npy);
    } fields[] = {{"descr", take_dtype}, {"fortran_order", take_order}, {"shape", take_shape}};
    enum { FIELDS = sizeof fields / sizeof *fields };
    const char *keys = "descr, fortran_order and shape, once each";
    unsigned seen = 0;
    if (!take(&at, "{")) return malformed("a dictionary");
    for (bool may_go_on = true; !take(&at, "}"); may_go_on = take(&at, ",")) {
        char key[16];
        if (!may_go_on || !take_string(&at, key, sizeof key) || !take(&at, ":"))
            return malformed(keys);
        int i = 0;
        while (i < FIELDS && strcmp(key, fields[i].key) != 0) i++;
        if (i == FIELDS || seen >> i & 1) return malformed(keys);
        seen |= 1U << i;
        STOW_TRY(fields[i].take_value(&at, npy));
    }
    take(&at, "");
    if (seen != (1U << FIELDS) - 1) return malformed(keys);
    return *at ? malformed("nothing after the dictionary") : STOW_OK;
}

/* Needs only the bytes before the dictionary. */
static stow_status find_dictionary(const uint8_t *start, int64_t bytes, int64_t *at, int64_t *end) {
    if (bytes < LENGTH_AT + 4 || memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return malformed("NumPy's signature and a length");
    uint8_t version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it has .npy version %d; the limit is 3", version);
    uint32_t length = 0;
    *at = LENGTH_AT + (version == 1 ? 2 : 4);
    memcpy(&length, start + LENGTH_AT, (size_t)(*at - LENGTH_AT));
    *end = *at + length;
    return length <= LONGEST_HEADER ? STOW_OK : malformed("at most 1 MiB of it");
}

stow_status stow_npy_parse(const void *start, int64_t bytes, stow_npy_header *out) {
    STOW_NEED(start);
    STOW_NEED(out);
    *out = (stow_npy_header){0};
    int64_t at = 0;
    STOW_TRY(find_dictionary(start, bytes, &at, &out->offset));
    if (out->offset > bytes) return STOW_FAIL(STOW_ERR_DAMAGED, "its .npy header is truncated");
    char *text = strndup((const char *)start + at, (size_t)(out->offset - at));
    if (!text) return STOW_NO_MEMORY();
    stow_status status = parse(text, out);
    free(text);
    STOW_TRY(status);
    return stow_check_shape(out->form.ndim, out->form.shape, out->form.itemsize);
}

static stow_status read_and_parse(const stow_file *file, stow_npy_header *npy) {
    uint8_t start[LENGTH_AT + 4];
    int64_t at = 0, end = 0;
    STOW_TRY(stow_file_read(file, start, sizeof start, 0));
    STOW_TRY(find_dictionary(start, sizeof start, &at, &end));
    char *header = malloc((size_t)end);
    if (!header) return STOW_NO_MEMORY();
    stow_status status = stow_file_read(file, header, end, 0);
    if (status == STOW_OK) status = stow_npy_parse(header, end, npy);
    free(header);
    return status;
}

stow_status stow_npy_read_header(const stow_file *file, stow_npy_header *npy) {
    STOW_TRY(read_and_parse(file, npy));
    const stow_form *form = &npy->form;
    int64_t size = 0;
    int64_t end = npy->offset + form->itemsize * stow_shape_count(form->ndim, form->shape);
    STOW_TRY(stow_file_size(file, &size));
    if (size >= end) return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED,
                     "it is truncated: %s needs %" PRId64 " bytes, but the file has %" PRId64,
                     STOW_TYPE_TEXT(form), end, size);
}

void stow_npy_swap(const stow_npy_header *header, void *elements, int64_t bytes) {
    int64_t run = header->swapped_run;
    for (int64_t at = 0; run > 1 && at + run <= bytes; at += run) {
        for (char *low = (char *)elements + at, *high = low + run - 1; low < high; low++, high--) {
            char kept = *low;
            *low = *high;
            *high = kept;
        }
    }
}
