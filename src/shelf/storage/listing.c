#include "shelf/storage/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

stow_status stow_visit_members(const stow_directory *directory, const char *folder,
                               stow_member_visitor *visit, void *context) {
    int descriptor = openat(directory->descriptor, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 && errno == ENOENT && *folder != '.') return STOW_OK;
    DIR *stream = descriptor < 0 ? NULL : fdopendir(descriptor);
    stow_status status = STOW_OK;
    for (const struct dirent *member;
         stream && status == STOW_OK && (errno = 0, member = readdir(stream));)
        status = visit(context, member->d_name);
    if (status == STOW_OK && (errno || !stream))
        status = stow_io_error("list", stow_member_path(directory, folder).text);
    if (stream)
        closedir(stream);
    else if (descriptor >= 0)
        close(descriptor);
    return status;
}

static bool read_mark(const char *name, stow_mark *mark) {
    const char *dash = strchr(name, '-');
    if (!dash) return false;
    *mark = (stow_mark){stow_number_of(name, NULL), stow_number_of(dash + 1, ""),
                        strstr(name, ".deleted-") != NULL};
    return mark->parent < mark->number && strcmp(name, stow_mark_name(mark).text) == 0;
}

static stow_status note_member(void *context, const char *name) {
    stow_listing *listing = context;
    int64_t generation = stow_number_of(name, ".h5"), pin = stow_number_of(name, ".pin");
    stow_mark mark;
    if (generation) return STOW_APPEND(&listing->generations, generation);
    if (pin) return STOW_APPEND(&listing->pins, pin);
    return read_mark(name, &mark) ? STOW_APPEND(&listing->marks, mark) : STOW_OK;
}

/* Beside a writer, a listing can miss both the generation that comes and the one that goes. But
 * latest.h5 moves between the two. */
stow_status stow_list(const stow_directory *directory, stow_listing *listing) {
    if (directory->is_one_file) return STOW_APPEND(&listing->generations, directory->renamed);
    do {
        stow_listing_free(listing);
        listing->latest = stow_latest_number(directory);
        STOW_TRY(stow_visit_members(directory, ".", note_member, listing));
        STOW_SORT(&listing->generations, stow_compare_numbers);
    } while ((listing->latest > stow_last_number(&listing->generations) ||
              listing->latest + 1 < stow_last_number(&listing->generations) ||
              listing->generations.count == 0) &&
             listing->latest != stow_latest_number(directory));
    STOW_SORT(&listing->pins, stow_compare_numbers);
    STOW_SORT(&listing->marks, stow_compare_numbers);
    struct stat info;
    if (listing->latest) return STOW_OK;
    if (fstatat(directory->descriptor, STOW_LATEST_NAME, &info, AT_SYMLINK_NOFOLLOW) == 0)
        listing->latest_is_file = S_ISREG(info.st_mode);
    else if (errno != ENOENT)
        return stow_io_error("examine", stow_member_path(directory, STOW_LATEST_NAME).text);
    return STOW_OK;
}

void stow_listing_free(stow_listing *listing) {
    free(listing->generations.items);
    free(listing->pins.items);
    free(listing->marks.items);
    *listing = (stow_listing){0};
}

stow_status stow_find_newest(const stow_directory *directory, int64_t *number) {
    stow_listing listing = {0};
    stow_status status = stow_list(directory, &listing);
    *number = stow_last_number(&listing.generations);
    stow_listing_free(&listing);
    return status;
}

static stow_status note_linked(void *ids, const char *name) {
    const char *dash = strchr(name, '-');
    if (!dash || strspn(dash + 1, "0123456789abcdef") != 16 || strcmp(dash + 17, ".h5") != 0)
        return STOW_OK;
    stow_file_id id = {stow_number_of(name, dash), strtoull(dash + 1, NULL, 16), true};
    return id.generation ? STOW_APPEND((stow_file_ids *)ids, id) : STOW_OK;
}

stow_status stow_list_linked(const stow_directory *directory, stow_file_ids *ids) {
    STOW_TRY(stow_visit_members(directory, STOW_LINKED_NAME, note_linked, ids));
    STOW_SORT(ids, stow_compare_file_ids);
    return STOW_OK;
}

bool stow_directory_owns(const stow_directory *directory, const char *path) {
    stow_path parent = stow_parent_path(path);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    stow_mark mark;
    if (stow_is_same_file(AT_FDCWD, parent.text,
                          stow_member_path(directory, STOW_LINKED_NAME).text))
        return true;
    if (!stow_is_same_file(AT_FDCWD, parent.text, directory->path.text)) return false;
    if (directory->is_one_file) return strcmp(name, directory->renamed_to.text) == 0;
    return stow_number_of(name, ".h5") || stow_number_of(name, ".pin") || read_mark(name, &mark) ||
           strncmp(name, STOW_DRAFT_PREFIX, strlen(STOW_DRAFT_PREFIX)) == 0 ||
           strncmp(name, STOW_RECORD_PREFIX, strlen(STOW_RECORD_PREFIX)) == 0 ||
           strncmp(name, STOW_VERDICTS_PREFIX, strlen(STOW_VERDICTS_PREFIX)) == 0 ||
           strcmp(name, STOW_LATEST_NAME) == 0 || strcmp(name, STOW_LOCK_NAME) == 0;
}
