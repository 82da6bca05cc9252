#include "shelf/inventory/verify.h"

#include "shelf/format/format.h"

#include <fcntl.h>
#include <stdio.h>

static bool was_read_since(const stow_inventory *inventory, const stow_dataset *dataset, int copy,
                           int64_t clock) {
    if (!stow_dataset_is_linked(dataset)) return false;
    const stow_finding finding =
        stow_inventory_finding(inventory, dataset->name, &dataset->copies[copy].file);
    return finding.verdict == STOW_INTACT && finding.clock >= clock;
}

static stow_status add(stow_verification *v, const stow_dataset *dataset, int copy, bool counts) {
    stow_check check = {.bytes = stow_dataset_bytes(dataset), dataset->copies[copy], counts};
    snprintf(check.name.text, sizeof check.name.text, "%s", dataset->name);
    return STOW_APPEND(&v->checks, check);
}

stow_status stow_verification_add_copy(stow_verification *v, const stow_dataset *dataset, int copy,
                                       int64_t clock) {
    return was_read_since(v->inventory, dataset, copy, clock) ? STOW_OK
                                                              : add(v, dataset, copy, false);
}

/* It leaves out the linked datasets that need no reading, whose files then stay closed. */
static stow_status read_catalog(stow_inventory *inventory, int64_t number, int64_t clock,
                                stow_catalog *catalog) {
    const stow_directory *directory = &inventory->io->directory;
    stow_file file;
    STOW_TRY(stow_open_stored(directory, &(stow_file_id){.generation = number}, &file));
    stow_status status = stow_format_read(&file, number, false, catalog);
    int64_t left = 0;
    STOW_FOR_EACH(dataset, catalog->datasets) {
        (*dataset)->copies[1] = (stow_location){0};
        if (was_read_since(inventory, *dataset, 0, clock))
            free(*dataset);
        else
            catalog->datasets.items[left++] = *dataset;
    }
    catalog->datasets.count = left;
    if (status == STOW_OK)
        status = stow_inventory_note(inventory, number, &catalog->generation, status);
    if (status == STOW_OK) status = stow_format_describe(directory, &file, catalog, NULL);
    stow_file_drop(&file);
    return status;
}

static stow_status add_catalog(stow_verification *v, const stow_catalog *catalog, int64_t clock) {
    STOW_FOR_EACH(item, catalog->datasets) {
        const stow_dataset *dataset = *item;
        const stow_file_id *file = &dataset->copies[0].file;
        if (file->is_linked &&
            stow_inventory_finding(v->inventory, dataset->name, file).verdict == STOW_DAMAGED)
            return STOW_FAIL(
                STOW_ERR_DAMAGED, "\"%s\" is missing or damaged in %s", dataset->name,
                stow_member_path(&v->inventory->io->directory, stow_file_name(file).text).text);
        if (!was_read_since(v->inventory, dataset, 0, clock)) STOW_TRY(add(v, dataset, 0, true));
    }
    STOW_FOR_EACH(range, catalog->metadata) STOW_TRY(STOW_APPEND(&v->metadata, *range));
    return STOW_OK;
}

stow_status stow_verification_add_generation(stow_verification *v, int64_t number,
                                             const stow_catalog *catalog, int64_t clock) {
    stow_catalog read = {0};
    stow_status status = catalog ? STOW_OK : read_catalog(v->inventory, number, clock, &read);
    if (status == STOW_OK) status = add_catalog(v, catalog ? catalog : &read, clock);
    stow_catalog_free(&read);
    v->generation = status == STOW_OK ? number : 0;
    if (status == STOW_OK) return STOW_OK;
    v->checks.count = v->metadata.count = 0;
    return stow_inventory_note(v->inventory, number, NULL, status);
}

stow_status stow_verification_share(stow_verification *v, stow_status status) {
    const stow_io *io = v->inventory->io;
    STOW_TRY(STOW_SHARE_LIST(io->team, &v->checks, status));
    v->verdicts = calloc((size_t)v->checks.count + 1, sizeof *v->verdicts);
    STOW_TRY(stow_agree(io->team, v->verdicts && STOW_RESERVE(&v->extents, v->checks.count)
                                      ? STOW_OK
                                      : STOW_NO_MEMORY()));
    STOW_FOR_EACH(check, v->checks)
        v->extents.items[v->extents.count++] = (stow_io_extent){
            {check->name.text, check->bytes, {check->location}}, .index = check - v->checks.items};
    stow_schedule_init(&v->schedule, io, &v->extents, STOW_BUFFER_BLOCKS * STOW_BLOCK_BYTES);
    return STOW_OK;
}

static stow_status check_metadata(const stow_verification *v, stow_reader *reader, char *data) {
    if (v->metadata.count == 0) return STOW_OK;
    stow_file file;
    STOW_TRY(
        stow_io_open(reader->io, stow_numbered_name(v->generation, ".h5").text, O_RDONLY, &file));
    stow_status status = STOW_OK;
    for (int64_t i = 0; i < v->metadata.count && status == STOW_OK; i++) {
        const stow_byte_range *range = &v->metadata.items[i];
        status = stow_file_read(&file, data, range->bytes, range->offset);
        if (status == STOW_OK && stow_hash(data, (size_t)range->bytes, 0) != range->hash)
            status = STOW_FAIL(STOW_ERR_DAMAGED,
                               "%s is damaged: its metadata has changed near byte %" PRId64,
                               file.path.text, range->offset);
    }
    stow_file_drop(&file);
    return status;
}

/* The message of the worst verdict is kept. */
static void judge(stow_verification *v, int64_t index, stow_status status, stow_status *worst,
                  char *message) {
    v->verdicts[index] = stow_max64(v->verdicts[index], stow_verdict_of(status));
    if (stow_verdict_of(status) <= stow_verdict_of(*worst)) return;
    *worst = status;
    snprintf(message, STOW_MESSAGE_BYTES, "%s", stow_error_message());
}

stow_status stow_verification_run(stow_verification *v) {
    if (v->schedule.mine < 0) return STOW_OK;
    char *block = malloc(STOW_BLOCK_BYTES), message[STOW_MESSAGE_BYTES] = "";
    if (!block) return STOW_NO_MEMORY();
    stow_loader loader = {{v->inventory->io, v->is_quiet, .is_uncached = v->is_uncached},
                          .buffer = &(stow_block){.pieces = &block}};
    stow_aggregator rest = v->schedule.aggregators[v->schedule.mine];
    stow_status worst = STOW_OK;
    for (stow_load load; stow_aggregator_next(&v->schedule, &rest, &load);)
        for (const stow_io_segment *s = load.segments; s < load.segments + load.count; s++)
            if (v->verdicts[s->extent->index] != STOW_DAMAGED)
                judge(v, s->extent->index, stow_segment_read(&loader, s), &worst, message);
    judge(v, v->checks.count, check_metadata(v, &loader.reader, block), &worst, message);
    stow_reader_close(&loader.reader);
    free(block);
    return worst == STOW_OK ? STOW_OK : STOW_FAIL(worst, "%s", message);
}

/* A rank that failed before it could judge anything leaves everything unknown. */
stow_status stow_verification_conclude(stow_verification *v, stow_status status) {
    const stow_team *team = v->inventory->io->team;
    bool has_judged = status == STOW_OK;
    for (int64_t i = 0; i <= v->checks.count; i++) has_judged |= v->verdicts[i] > STOW_INTACT;
    for (int64_t i = 0; i <= v->checks.count; i++)
        v->verdicts[i] = stow_max64(v->verdicts[i], has_judged ? STOW_INTACT : STOW_UNKNOWN);
    status = stow_agree(team, status);
    STOW_TRY(stow_team_reduce(team, v->verdicts, (int)v->checks.count + 1, MPI_MAX));
    if (team->rank != 0) return status;
    int64_t verdict = v->verdicts[v->checks.count];
    for (int64_t i = 0; i < v->checks.count; i++) {
        const stow_check *check = &v->checks.items[i];
        if (check->counts) verdict = stow_max64(verdict, v->verdicts[i]);
        if (check->location.file.is_linked)
            stow_inventory_find(v->inventory, check->name.text, &check->location.file,
                                (stow_verdict)v->verdicts[i]);
    }
    stow_known *known = stow_history_find(&v->inventory->history, v->generation);
    if (known) known->verdict = (stow_verdict)verdict;
    return status;
}

stow_status stow_verify_now(stow_verification *v, stow_status status) {
    status = stow_verification_share(v, status);
    if (status == STOW_OK) status = stow_verification_conclude(v, stow_verification_run(v));
    stow_verification_free(v);
    return status;
}

void stow_verification_free(stow_verification *v) {
    free(v->checks.items);
    free(v->metadata.items);
    free(v->extents.items);
    free(v->verdicts);
}
