/* Looking at local commits. */
#include "shelf/api/api.h"
#include "shelf/local/record.h"

/* Free the shelf whatever the status. */
static stow_status find_record(const char *path, stow_shelf **shelf, stow_local_record *found) {
    STOW_TRY(
        stow_shelf_begin(NULL, path, &(stow_shelf_options){.read_only = true}, STOW_OK, shelf));
    stow_records records = {0};
    stow_status status = stow_records_read(&(*shelf)->io.directory, &records);
    const stow_local_record *record = stow_record_in(&records.files[0]);
    if (status == STOW_OK && records.has_damage) status = STOW_ERR_DAMAGED;
    if (status == STOW_OK && record) status = stow_inventory_list(&(*shelf)->inventory);
    if (status == STOW_OK && record && stow_record_is_live(record, &(*shelf)->inventory.history))
        *found = *record;
    else if (status == STOW_OK)
        status = STOW_FAIL(STOW_ERR_NOT_FOUND, "there is none after the newest generation");
    stow_records_free(&records);
    return status;
}

stow_status stow_shelf_describe_local(const stow_shelf *shelf, stow_local_info *info) {
    STOW_NEED(shelf);
    STOW_NEED(info);
    STOW_CHECK_ALIVE(shelf);
    ((stow_shelf *)shelf)->local.is_shown = true;
    if (shelf->local.catalog.datasets.count == 0)
        return STOW_FAIL(STOW_ERR_NOT_FOUND, "shelf %s is at no local commit",
                         shelf->io.directory.path.text);
    *info = shelf->local.info;
    return STOW_OK;
}

stow_status stow_local_describe(const char *path, stow_local_info *info) {
    STOW_NEED(info);
    stow_shelf *shelf = NULL;
    stow_local_record record;
    const stow_status status = find_record(path, &shelf, &record);
    if (status == STOW_OK) *info = record.info;
    stow_shelf_free(shelf);
    return stow_explain(status, "cannot describe the local commit of shelf %s", path ? path : "");
}

stow_status stow_local_verify(const char *path, const char *directory,
                              stow_local_findings *findings) {
    STOW_NEED(findings);
    *findings = (stow_local_findings){0};
    stow_shelf *shelf = NULL;
    stow_local_record record;
    stow_status status = find_record(path, &shelf, &record);
    if (status == STOW_OK)
        status = stow_tier_init(&shelf->local.tier, shelf->io.team,
                                directory ? directory : record.info.directory,
                                shelf->io.directory.path.text);
    if (status == STOW_OK) status = stow_tier_verify(&shelf->local.tier, record.id, findings);
    stow_shelf_free(shelf);
    return stow_explain(status, "the local commit of shelf %s", path ? path : "");
}
