#include "shelf/storage/clear.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

/* A linked file must not look much older than the generations that need it. The others are renewed
 * less often, since a backup takes a renewed file for a changed one. */
enum { LINKED_RENEWAL_SECONDS = 600, RENEWAL_SECONDS = 86400 };

bool stow_is_in_use(const stow_directory *directory, int64_t number) {
    stow_file file;
    bool is_held =
        stow_open_stored(directory, &(stow_file_id){.generation = number}, &file) == STOW_OK &&
        stow_file_is_held(&file);
    stow_file_drop(&file);
    return is_held;
}

/* Readers, and whoever sets a pin, take hold of the file first. A file that its owner has made
 * read-only cannot be seized, only asked about. */
static stow_status delete_file(const stow_directory *directory, const stow_file_id *id) {
    stow_text name = stow_file_name(id);
    stow_file file;
    bool is_held = false;
    if (stow_member_open(directory, name.text, O_RDWR, &file) == STOW_OK)
        is_held = stow_file_is_held(&file) || !stow_file_seize(&file);
    else if (stow_member_open(directory, name.text, O_RDONLY, &file) == STOW_OK)
        is_held = stow_file_is_held(&file);
    stow_status status;
    if (!id->is_linked && stow_is_pinned(directory, id->generation))
        status = STOW_FAIL(STOW_ERR_STATE, "%s is pinned; unpin it first", file.path.text);
    else if (is_held)
        status = STOW_FAIL(STOW_ERR_CONFLICT, "a program is reading %s", file.path.text);
    else
        status = stow_member_set(directory, name.text, false);
    stow_file_drop(&file);
    return status;
}

/* The sync keeps a crash from bringing back a generation without the files that it links. */
stow_status stow_clear(const stow_directory *directory, const stow_clearance *clearance) {
    stow_status status = STOW_OK;
    STOW_FOR_EACH(number, clearance->generations) {
        stow_status result = delete_file(directory, &(stow_file_id){.generation = *number});
        if (result != STOW_OK) status = result;
    }
    if (status != STOW_OK || clearance->linked.count == 0) return status;
    STOW_TRY(stow_directory_sync(directory, "."));
    STOW_FOR_EACH(id, clearance->linked) (void)delete_file(directory, id); /* or a later pruning */
    return STOW_OK;
}

int64_t stow_bytes_on_disk(const stow_directory *directory, stow_text name) {
    struct stat info;
    return fstatat(directory->descriptor, name.text, &info, 0) == 0 ? 512 * info.st_blocks : 0;
}

int64_t stow_clearance_bytes(const stow_directory *directory, const stow_clearance *clearance) {
    int64_t bytes = 0;
    STOW_FOR_EACH(number, clearance->generations)
        bytes += stow_bytes_on_disk(directory, stow_numbered_name(*number, ".h5"));
    STOW_FOR_EACH(id, clearance->linked) bytes += stow_bytes_on_disk(directory, stow_file_name(id));
    return bytes;
}

void stow_clearance_free(stow_clearance *clearance) {
    free(clearance->generations.items);
    free(clearance->linked.items);
    *clearance = (stow_clearance){0};
}

typedef struct draft_sweep {
    const stow_directory *directory;
    int64_t highest;
    bool missed_one;
} draft_sweep;

static stow_status delete_draft(void *context, const char *name) {
    draft_sweep *sweep = context;
    const size_t length = strlen(STOW_DRAFT_PREFIX);
    if (strncmp(name, STOW_DRAFT_PREFIX, length) == 0
            ? stow_number_of(name + length, NULL) <= sweep->highest
            : sweep->highest == INT64_MAX &&
                  strncmp(name, STOW_VERDICTS_PREFIX, strlen(STOW_VERDICTS_PREFIX)) == 0)
        sweep->missed_one |= stow_member_set(sweep->directory, name, false) != STOW_OK;
    return STOW_OK;
}

bool stow_delete_drafts(const stow_directory *directory, int64_t number) {
    draft_sweep sweep = {directory, number, false};
    return stow_visit_members(directory, ".", delete_draft, &sweep) == STOW_OK && !sweep.missed_one;
}

/* The order matters. A writer makes its draft before its linked files, so by the last listing each
 * file in the first belongs to a published generation, or to a draft that is gone. */
void stow_clear_leftovers(const stow_directory *directory) {
    stow_file_ids linked = {0};
    stow_listing listing = {0};
    (void)stow_list_linked(directory, &linked);
    if (stow_delete_drafts(directory, INT64_MAX) && stow_list(directory, &listing) == STOW_OK &&
        !listing.latest_is_file) {
        int64_t newest = stow_last_number(&listing.generations);
        if (listing.latest > newest) newest = listing.latest;
        STOW_FOR_EACH(id, linked)
            if (id->generation > newest)
                (void)stow_member_set(directory, stow_file_name(id).text, false);
        STOW_FOR_EACH(mark, listing.marks) /* the line goes on from a deletion, by the marks */
            if (mark->is_deletion && mark->number > newest) newest = mark->number;
        STOW_FOR_EACH(mark, listing.marks)
            if (mark->number > newest)
                (void)stow_member_set(directory, stow_mark_name(mark).text, false);
    }
    stow_listing_free(&listing);
    free(linked.items);
}

static void renew(const stow_directory *directory, const char *name, int seconds) {
    struct stat info;
    if (fstatat(directory->descriptor, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
        info.st_mtime < time(NULL) - seconds)
        utimensat(directory->descriptor, name, NULL, AT_SYMLINK_NOFOLLOW);
}

static stow_status sweep_member(void *directory, const char *name) {
    const int64_t owner = stow_number_of(name, ".copy") + stow_number_of(name, STOW_SUSPECT_SUFFIX);
    if (owner && stow_member_is_absent(directory, stow_numbered_name(owner, ".h5").text))
        (void)stow_member_set(directory, name, false);
    else if (stow_number_of(name, NULL))
        renew(directory, name, RENEWAL_SECONDS);
    return STOW_OK;
}

void stow_sweep_directory(const stow_directory *directory) {
    stow_file_ids linked = {0};
    stow_listing listing = {0};
    if (stow_list(directory, &listing) == STOW_OK && listing.generations.count > 0)
        STOW_FOR_EACH(mark, listing.marks)
            if (mark->is_deletion ? mark->number < stow_last_number(&listing.generations)
                                  : mark->number <= listing.generations.items[0])
                (void)stow_member_set(directory, stow_mark_name(mark).text, false);
    (void)stow_visit_members(directory, ".", sweep_member, (void *)directory);
    (void)stow_list_linked(directory, &linked);
    STOW_FOR_EACH(id, linked) renew(directory, stow_file_name(id).text, LINKED_RENEWAL_SECONDS);
    stow_listing_free(&listing);
    free(linked.items);
}
