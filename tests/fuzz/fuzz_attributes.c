/* The attributes that record a spec and a generation. The input edits valid ones; what is then
 * accepted must come back the same when it is recorded again. */
#include "fuzz.h"
#include "shelf/format/format.h"

#include <string.h>

typedef struct edit {
    uint8_t key, dtype, count;
} edit;

static const char *const keys[] = {"stowage_first_checksum",
                                   "stowage_order",
                                   "stowage_splay",
                                   "stowage_grain",
                                   "stowage_shape",
                                   "stowage_strides",
                                   "stowage_grid",
                                   "stowage_placement",
                                   "stowage_ghosts",
                                   "stowage_boundaries",
                                   "stowage_centring",
                                   "stowage_values",
                                   "stowage_corners",
                                   "stowage_alignment",
                                   "format",
                                   "block_bytes",
                                   "parent",
                                   "afresh",
                                   "first",
                                   "identities",
                                   "damaged",
                                   "keep",
                                   "made",
                                   "ranks",
                                   "passed_over",
                                   "step",
                                   "time"};

static void apply_edits(stow_attributes *list, const uint8_t *data, size_t size) {
    static const stow_dtype dtypes[] = {STOW_I64, STOW_F64, STOW_TEXT, STOW_U8};
    while (size > 0) {
        edit e;
        int64_t items[UINT8_MAX];
        fuzz_take(&data, &size, &e, sizeof e);
        stow_attr attr = {keys[e.key % (sizeof keys / sizeof *keys)], dtypes[e.dtype % 4], e.count,
                          items};
        fuzz_take(&data, &size, items, (size_t)(attr.count * stow_dtype_size(attr.dtype)));
        REQUIRE(stow_attributes_put(list, &attr, NULL) == STOW_OK);
    }
}

static uint64_t fingerprint(const stow_spec *spec) {
    stow_description *description = NULL;
    REQUIRE(stow_description_make(spec, &(stow_attributes){0}, &description) == STOW_OK);
    const uint64_t result = description->fingerprint;
    stow_description_drop(description);
    return result;
}

static void check_spec(const stow_attributes *list, const stow_spec *dataset) {
    stow_spec spec = *dataset, again = *dataset;
    stow_attributes recorded = {0};
    int64_t row = 0;
    if (stow_spec_from_attributes(list, &spec, &row) != STOW_OK) return;
    REQUIRE(stow_spec_bytes(&spec) == stow_spec_bytes(dataset));
    REQUIRE(stow_spec_to_attributes(&spec, row, &recorded) == STOW_OK);
    REQUIRE(stow_spec_from_attributes(&recorded, &again, &row) == STOW_OK);
    REQUIRE(fingerprint(&spec) == fingerprint(&again));
    stow_attributes_free(&recorded);
}

static void check_record(const stow_attributes *list) {
    stow_generation record = {0}, again = {0};
    stow_attributes recorded = {0};
    if (stow_record_from_attributes(list, &record) != STOW_OK) return;
    REQUIRE(record.keep > 0 || record.keep == STOW_KEEP_ALL);
    stow_spans_add(&record.passed_over, 5, 7);
    REQUIRE(stow_spans_have(&record.passed_over, 6));
    REQUIRE(stow_record_to_attributes(&record, false, &recorded) == STOW_OK);
    REQUIRE(stow_record_from_attributes(&recorded, &again) == STOW_OK);
    REQUIRE(again.step == record.step && again.passed_over.count == record.passed_over.count);
    stow_attributes_free(&recorded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stow_spec dataset = {.dtype = STOW_F32, .itemsize = 4, .shape = {6, 1, 6, 2, 2, 2, 2, 2}};
    stow_attributes list = {0};
    uint8_t ndim = 0;
    fuzz_take(&data, &size, &ndim, 1);
    dataset.ndim = ndim % (STOW_MAX_DIMS + 1);
    REQUIRE(stow_spec_to_attributes(&dataset, 1, &list) == STOW_OK);
    REQUIRE(stow_record_to_attributes(&(stow_generation){.keep = 2}, false, &list) == STOW_OK);
    apply_edits(&list, data, size);
    check_spec(&list, &dataset);
    check_record(&list);
    stow_attributes_free(&list);
    return 0;
}
