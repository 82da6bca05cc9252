/* How a generation's own record is kept in a file. */
#include "shelf/format/format.h"

#include <string.h>

stow_status stow_record_to_attributes(const stow_generation *g, bool is_linked,
                                      stow_attributes *list) {
    STOW_TRY(stow_put_numbers(list, "format", 1, &(int64_t){STOW_FORMAT_VERSION}));
    STOW_TRY(stow_put_numbers(list, "block_bytes", 1, &(int64_t){STOW_BLOCK_BYTES}));
    if (is_linked) return STOW_OK;
    STOW_TRY(stow_put_numbers(list, "parent", 1, &g->parent));
    STOW_TRY(stow_put_numbers(list, "afresh", 1, &(int64_t){g->starts_afresh}));
    STOW_TRY(stow_put_numbers(list, "keep", 1, &g->keep));
    STOW_TRY(stow_put_numbers(list, "made", 1, &g->made));
    STOW_TRY(stow_put_numbers(list, "ranks", 1, &g->ranks));
    STOW_TRY(stow_put_numbers(list, "passed_over", 2 * g->passed_over.count,
                              (const int64_t *)g->passed_over.bounds));
    STOW_TRY(stow_put_numbers(list, "step", g->has_step, &g->step));
    STOW_TRY(stow_put_numbers(list, "restarts", *g->job != '\0', &g->restarts));
    stow_attr job = {"job", STOW_TEXT, (int64_t)strlen(g->job), g->job};
    if (*g->job) STOW_TRY(stow_attributes_put(list, &job, false, NULL));
    if (!g->has_time) return STOW_OK;
    return stow_attributes_put(list, &(stow_attr){"time", STOW_F64, 1, &g->time}, false, NULL);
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

static stow_status get_spans(const stow_attributes *list, stow_spans *spans) {
    const stow_attribute *found = stow_attributes_find(list, "passed_over");
    spans->count = found ? (int)stow_min64((found->count + 1) / 2, STOW_MOST_SPANS) : 0;
    return stow_get_numbers(list, "passed_over", 2 * spans->count, (int64_t *)spans->bounds);
}

static stow_status get_job(const stow_attributes *list, stow_generation *g) {
    const stow_attribute *job = stow_attributes_find(list, "job");
    *g->job = '\0';
    g->restarts = 0;
    if (!job) return STOW_OK;
    if (job->dtype != STOW_TEXT || job->count >= (int64_t)sizeof g->job)
        return stow_foreign("attribute", "job");
    memcpy(g->job, job->data, (size_t)job->count);
    g->job[job->count] = '\0';
    return stow_get_numbers(list, "restarts", 1, &g->restarts);
}

stow_status stow_record_from_attributes(const stow_attributes *list, stow_generation *g) {
    STOW_TRY(check_version(list));
    if (g->file.is_linked) return STOW_OK;
    int64_t afresh = 0;
    STOW_TRY(stow_get_numbers(list, "parent", 1, &g->parent));
    STOW_TRY(stow_get_numbers(list, "afresh", 1, &afresh));
    STOW_TRY(stow_get_numbers(list, "keep", 1, &g->keep));
    STOW_TRY(stow_get_numbers(list, "made", 1, &g->made));
    STOW_TRY(stow_get_numbers(list, "ranks", 1, &g->ranks));
    if (g->keep == 0 || g->keep < STOW_KEEP_ALL) return stow_foreign("attribute", "keep");
    g->starts_afresh = afresh != 0;
    g->has_step = stow_attributes_find(list, "step") != NULL;
    g->has_time = stow_attributes_find(list, "time") != NULL;
    STOW_TRY(stow_get_numbers(list, "step", g->has_step, &g->step));
    STOW_TRY(stow_get_list(list, "time", STOW_F64, g->has_time, &g->time));
    STOW_TRY(get_job(list, g));
    return get_spans(list, &g->passed_over);
}
