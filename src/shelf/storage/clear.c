#include "shelf/storage/clear.h"

#include "shelf/storage/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_pinned(const stow_path *directory, int64_t number) {
    stow_path pin = stow_pin_path(directory, number);
    return !stow_is_absent(&pin);
}

stow_fate stow_foresee_fate(const stow_path *directory, int64_t number) {
    if (is_pinned(directory, number)) return STOW_FATE_PINNED;
    stow_file file;
    stow_path path = stow_generation_path(directory, number);
    bool is_held =
        stow_file_open(&file, path.text, O_RDONLY) == STOW_OK && stow_file_is_held(&file);
    stow_file_drop(&file);
    return is_held ? STOW_FATE_IN_USE : STOW_FATE_DELETED;
}

/* Readers, and whoever sets a pin, take hold of the file first. A file that its owner has made
 * read-only cannot be seized, only asked about. */
static stow_status delete_volume(const stow_path *directory, const stow_volume *volume) {
    stow_path path = stow_volume_path(directory, volume);
    stow_file file;
    bool is_held = false;
    if (stow_file_open(&file, path.text, O_RDWR) == STOW_OK)
        is_held = !stow_file_seize(&file);
    else if (stow_file_open(&file, path.text, O_RDONLY) == STOW_OK)
        is_held = stow_file_is_held(&file);
    stow_status status = STOW_OK;
    if (!volume->is_linked && is_pinned(directory, volume->generation))
        status = STOW_FAIL(STOW_ERR_STATE, "%s is pinned; unpin it first", path.text);
    else if (is_held)
        status = STOW_FAIL(STOW_ERR_CONFLICT, "a program is reading %s", path.text);
    else if (unlink(path.text) != 0 && errno != ENOENT)
        status = stow_io_error("delete", path.text);
    stow_file_drop(&file);
    return status;
}

/* The sync keeps a crash from bringing back a generation without the files that it links. */
stow_status stow_clear(const stow_path *directory, const stow_clearance *clearance) {
    stow_status status = STOW_OK;
    for (int64_t i = clearance->generations.count - 1; i >= 0; i--) {
        stow_volume volume = {.generation = clearance->generations.items[i]};
        stow_status result = delete_volume(directory, &volume);
        if (result != STOW_OK) status = result;
    }
    if (status != STOW_OK || clearance->linked.count == 0) return status;
    STOW_TRY(stow_sync_directory(directory->text));
    for (int64_t i = 0; i < clearance->linked.count; i++)
        (void)delete_volume(directory, &clearance->linked.items[i]); /* or the next pruning does */
    return STOW_OK;
}

void stow_clearance_free(stow_clearance *clearance) {
    free(clearance->generations.items);
    free(clearance->linked.items);
    *clearance = (stow_clearance){0};
}

/* The order matters. A writer makes its draft before its linked files, so by the last listing each
 * file in the first belongs to a published generation, or to a draft that is gone. */
void stow_clear_leftovers(const stow_path *directory) {
    stow_volumes linked = {0};
    int64_t newest = 0;
    (void)stow_list_linked(directory, &linked);
    if (stow_delete_drafts(directory, INT64_MAX) && linked.count > 0 &&
        stow_directory_newest(directory, INT64_MAX, &newest) == STOW_OK)
        for (int64_t i = 0; i < linked.count; i++)
            if (linked.items[i].generation > newest)
                unlink(stow_volume_path(directory, &linked.items[i]).text);
    free(linked.items);
}
