/* How a generation's own record is kept in a file. */
#include "shelf/format/format.h"

#include <string.h>

static stow_status put_spans(stow_attributes *list, const char *key, const stow_spans *spans) {
    return stow_put_numbers(list, key, 2L * spans->count, (const int64_t *)spans->bounds);
}

stow_status stow_record_to_attributes(const stow_generation *g, bool is_linked,
                                      stow_attributes *list) {
    STOW_TRY(stow_put_numbers(list, "format", 1, &(int64_t){STOW_FORMAT_VERSION}));
    STOW_TRY(stow_put_numbers(list, "block_bytes", 1, &(int64_t){STOW_BLOCK_BYTES}));
    if (is_linked) return STOW_OK;
    const uint64_t identities[] = {g->line, g->parent_identity};
    STOW_TRY(stow_attributes_put(list, &(stow_attr){"identities", STOW_U64, 2, identities}, NULL));
    STOW_TRY(stow_put_numbers(list, "parent", 1, &g->parent));
    STOW_TRY(stow_put_numbers(list, "first", 1, &g->first));
    STOW_TRY(stow_put_numbers(list, "keep", 1, &g->keep));
    STOW_TRY(stow_put_numbers(list, "made", 1, &g->made));
    STOW_TRY(stow_put_numbers(list, "ranks", 1, &g->ranks));
    STOW_TRY(put_spans(list, "passed_over", &g->passed_over));
    STOW_TRY(put_spans(list, "damaged", &g->damaged));
    STOW_TRY(stow_put_numbers(list, "step", g->has_step, &g->step));
    STOW_TRY(stow_put_numbers(list, "restarts", *g->job != '\0', &g->restarts));
    if (*g->job) STOW_TRY(stow_put_text(list, "job", g->job));
    if (!g->has_time) return STOW_OK;
    return stow_attributes_put(list, &(stow_attr){"time", STOW_F64, 1, &g->time}, NULL);
}

static stow_status check_version(const stow_attributes *list) {
    int64_t format = 0, block_bytes = 0;
    STOW_TRY(stow_get_numbers(list, "format", 1, &format));
    if (format > STOW_FORMAT_VERSION)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "it has format version %" PRId64
                         ", and Stowage %s reads up to %d; use a newer Stowage",
                         format, stow_version(), STOW_FORMAT_VERSION);
    STOW_TRY(stow_get_numbers(list, "block_bytes", 1, &block_bytes));
    return format < 1 || block_bytes != STOW_BLOCK_BYTES ? stow_foreign("group", STOW_BOOKKEEPING)
                                                         : STOW_OK;
}

static stow_status get_spans(const stow_attributes *list, const char *key, stow_spans *spans) {
    const stow_attribute *found = STOW_FIND(list, key);
    spans->count = found ? (int)stow_min64((found->count + 1) / 2, STOW_MOST_SPANS) : 0;
    return stow_get_numbers(list, key, 2 * spans->count, (int64_t *)spans->bounds);
}

static stow_status get_job(const stow_attributes *list, stow_generation *g) {
    const char *job = stow_find_text(list, "job");
    if (!job) return STOW_OK;
    if (strlen(job) >= sizeof g->job) return stow_foreign("attribute", "job");
    memcpy(g->job, job, strlen(job) + 1);
    return stow_get_numbers(list, "restarts", 1, &g->restarts);
}

/* All between a generation and its parent are passed over, which gives its number. */
static int64_t recorded_number(const stow_generation *g) {
    int64_t before = g->parent;
    for (int i = 0; i < g->passed_over.count; i++)
        before = stow_max64(before, g->passed_over.bounds[i][1]);
    return stow_min64(stow_max64(before, 0), INT64_MAX - 1) + 1;
}

/* Format 1 only says whether the generation itself began a line. */
static stow_status get_lineage(const stow_attributes *list, stow_generation *g) {
    uint64_t identities[2] = {0};
    int64_t afresh = 0;
    STOW_TRY(stow_get_numbers(list, "parent", 1, &g->parent));
    STOW_TRY(stow_get_if_there(list, "afresh", STOW_I64, 1, &afresh));
    STOW_TRY(stow_get_if_there(list, "first", STOW_I64, 1, &g->first));
    STOW_TRY(stow_get_if_there(list, "identities", STOW_U64, 2, identities));
    STOW_TRY(get_spans(list, "passed_over", &g->passed_over));
    STOW_TRY(get_spans(list, "damaged", &g->damaged));
    g->line = identities[0];
    g->parent_identity = identities[1];
    const int64_t recorded = recorded_number(g);
    if (g->id.generation == 0) g->id.generation = recorded;
    if (afresh) g->first = recorded;
    /* A file that has been given a lower number has no ancestors here. */
    if (g->id.generation < recorded) {
        g->parent = g->passed_over.count = g->damaged.count = 0;
        g->first = g->id.generation;
        stow_spans_add(&g->passed_over, 1, g->id.generation - 1);
    }
    stow_spans_add(&g->passed_over, recorded, g->id.generation - 1);
    return STOW_OK;
}

stow_status stow_record_from_attributes(const stow_attributes *list, stow_generation *g) {
    STOW_TRY(check_version(list));
    if (g->id.is_linked) return STOW_OK;
    STOW_TRY(stow_get_numbers(list, "keep", 1, &g->keep));
    STOW_TRY(stow_get_numbers(list, "made", 1, &g->made));
    STOW_TRY(stow_get_numbers(list, "ranks", 1, &g->ranks));
    if (g->keep == 0 || g->keep < STOW_KEEP_ALL) return stow_foreign("attribute", "keep");
    g->has_step = STOW_FIND(list, "step") != NULL;
    g->has_time = STOW_FIND(list, "time") != NULL;
    STOW_TRY(stow_get_numbers(list, "step", g->has_step, &g->step));
    STOW_TRY(stow_get_list(list, "time", STOW_F64, g->has_time, &g->time));
    STOW_TRY(get_job(list, g));
    return get_lineage(list, g);
}
