#include "import/attributes.h"

#include "import/conventions.h"
#include "shelf/catalog/names.h"

#include <stdio.h>
#include <string.h>

typedef struct sieve {
    stow_input *input;
    stow_import_visitor *skipped;
    void *context;
} sieve;

static bool is_bookkeeping(stow_input *input, const char *key) {
    return (stow_is_reserved_key(key) && !stow_is_descriptive_key(key)) ||
           strcmp(key, "MATLAB_empty") == 0 ||
           stow_netcdf_is_bookkeeping(&input->h5, input->dataset.handle, key);
}

static void skip(void *context, const char *key, const char *obstacle) {
    const sieve *s = context;
    if (strcmp(key, "DIMENSION_LIST") == 0) obstacle = "a shelf has no names for dimensions";
    if (s->skipped && !is_bookkeeping(s->input, key)) s->skipped(s->context, key, obstacle);
}

static void skip_labels(sieve *s) {
    hid_t type = stow_h5_own(&s->input->h5, H5Dget_type(s->input->dataset.handle));
    if (H5Tget_class(type) != H5T_ENUM || s->input->spec.dtype == STOW_BOOL) return;
    stow_text obstacle = {"only the integers of the enumeration arrive, not"};
    for (int i = 0; i < H5Tget_nmembers(type); i++) {
        size_t used = strlen(obstacle.text);
        if (used + 1 == sizeof obstacle.text) break;
        char *label = H5Tget_member_name(type, (unsigned)i);
        snprintf(obstacle.text + used, sizeof obstacle.text - used, "%s %s", i ? "," : "",
                 label ? label : "");
        H5free_memory(label);
    }
    skip(s, "labels", stow_printable(obstacle.text).text);
}

static bool is_dropped(const stow_attribute *attribute) {
    return attribute->dtype == STOW_NO_DTYPE;
}

stow_status stow_input_attributes(stow_input *input, stow_attributes *list,
                                  stow_import_visitor *skipped, void *context) {
    if (input->npy_file.is_open) return STOW_OK;
    sieve s = {input, skipped, context};
    STOW_TRY(stow_h5_read_attributes(&input->h5, input->dataset.handle, list, skip, &s));
    int64_t callers = 0;
    for (int64_t i = 0; i < list->count; i++) {
        stow_attribute *attribute = list->items[i];
        if (is_bookkeeping(input, attribute->key)) {
            attribute->dtype = STOW_NO_DTYPE;
        } else if (!stow_is_reserved_key(attribute->key) && ++callers > STOW_MAX_ATTRS) {
            skip(&s, attribute->key, "there are too many attributes");
            attribute->dtype = STOW_NO_DTYPE;
        }
    }
    stow_attributes_remove_if(list, is_dropped);
    skip_labels(&s);
    return input->h5.status;
}
