#include "shm/segment/place.h"

#include "core/base/hash.h"
#include "core/base/text.h"
#include "shm/segment/deadline.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/settings.h>
#include <string.h>
#include <unistd.h>

#define USER_PREFIX "stowage-%u-"

const stow_shm_options *stow_shm_options_or_defaults(const stow_shm_options *options) {
    static const stow_shm_options defaults;
    return options ? options : &defaults;
}

/* What the program gives is taken as it is. A value that is cut short is too long for any use. */
static stow_path setting(const char *given, const char *variable, const char *otherwise) {
    size_t length = 0;
    const char *value = stow_setting_trim(getenv(variable), &length);
    if (given || length == 0) length = strlen(value = given ? given : otherwise);
    stow_path out;
    snprintf(out.text, sizeof out.text, "%.*s", (int)length, value);
    return out;
}

static stow_status set_space(stow_place *place, const char *space) {
    if (*space) STOW_TRY(stow_check_label(space, "namespace", STOW_MAX_SHM_SPACE));
    if (strpbrk(space, "/:"))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the namespace \"%s\" has a / or a :", space);
    memcpy(place->space, space, strlen(space) + 1);
    return STOW_OK;
}

static stow_status set_name(stow_place *place, const char *name, bool is_parcel) {
    STOW_TRY(
        stow_check_label(name, "name", is_parcel ? sizeof place->name - 1 : STOW_MAX_SHM_NAME));
    if (strchr(name, '/') || (*name == '.' && !is_parcel))
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the name \"%s\" has a / or starts with a dot", name);
    memcpy(place->name, name, strlen(name) + 1);
    return STOW_OK;
}

static stow_status set_directory(stow_place *place, const char *directory) {
    stow_path absolute;
    if (!realpath(directory, absolute.text))
        return stow_io_error("find the directory for shared memory", directory);
    size_t length = strlen(absolute.text);
    if (length >= sizeof place->directory)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "the path of the directory is too long");
    memcpy(place->directory, absolute.text, length + 1);
    return STOW_OK;
}

stow_status stow_place_of_options(const stow_shm_options *options, stow_place *place) {
    options = stow_shm_options_or_defaults(options);
    *place = (stow_place){0};
    STOW_TRY(STOW_CHECK_RESERVED(options, "the options"));
    STOW_TRY(stow_check_timeout(options->timeout));
    if ((unsigned)options->lifetime > STOW_UNTIL_REMOVED)
        return STOW_FAIL(STOW_ERR_ARGUMENT, "%d is not a lifetime", (int)options->lifetime);
    STOW_TRY(stow_settings_check());
    STOW_TRY(set_space(place, setting(options->space, "STOW_SHM_NAMESPACE", "").text));
    return set_directory(place, setting(options->directory, "STOW_SHM_DIR", "/dev/shm").text);
}

stow_status stow_place_of_name(const char *name, const stow_shm_options *options,
                               stow_place *place) {
    STOW_TRY(stow_place_of_options(options, place));
    return set_name(place, stow_bare_name(name), false);
}

stow_status stow_place_for_new(const char *name, const stow_shm_options *options,
                               stow_place *place) {
    if (name) return stow_place_of_name(name, options, place);
    STOW_TRY(stow_place_of_options(options, place));
    stow_place_number(place, "auto", stow_random_identity());
    return STOW_OK;
}

void stow_place_number(stow_place *place, const char *kind, uint64_t number) {
    snprintf(place->name, sizeof place->name, "%s-%016" PRIx64, kind, number);
}

stow_path stow_place_path(const stow_place *place) {
    stow_path path;
    snprintf(path.text, sizeof path.text, "%s/" USER_PREFIX "%s:%s", place->directory, geteuid(),
             place->space, place->name);
    return path;
}

uint64_t stow_place_hash(const stow_place *place) {
    return stow_hash(place->name, strlen(place->name), stow_hash_text(place->space));
}

stow_place stow_parcel_place(const stow_place *channel, uint64_t identity, int64_t slot) {
    stow_place parcel = *channel;
    snprintf(parcel.name, sizeof parcel.name, ".%016" PRIx64 "-%04x-%.*s", identity,
             (unsigned)(uint16_t)slot, STOW_MAX_SHM_NAME, channel->name);
    return parcel;
}

const char *stow_parcel_channel(const stow_place *place) {
    bool is_parcel = *place->name == '.' && strlen(place->name) > STOW_PARCEL_PREFIX_BYTES;
    return is_parcel ? place->name + STOW_PARCEL_PREFIX_BYTES : NULL;
}

/* The colon becomes a NUL, so that names sort by namespace first. */
typedef struct file_name {
    char text[NAME_MAX + 1];
} file_name;

typedef STOW_LIST(file_name) file_names;

static stow_status list_files(const char *directory, file_names *names) {
    char prefix[32];
    size_t skipped = (size_t)snprintf(prefix, sizeof prefix, USER_PREFIX, geteuid());
    DIR *listing = opendir(directory);
    if (!listing) return stow_io_error("list", directory);
    stow_status status = STOW_OK;
    for (const struct dirent *file; status == STOW_OK && (errno = 0, file = readdir(listing));) {
        if (strncmp(file->d_name, prefix, skipped) != 0 || !strchr(file->d_name, ':')) continue;
        file_name name = {""};
        memcpy(name.text, file->d_name + skipped, strlen(file->d_name + skipped));
        name.text[strcspn(name.text, ":")] = '\0';
        status = STOW_APPEND(names, name);
    }
    if (status == STOW_OK && errno) status = stow_io_error("list", directory);
    closedir(listing);
    return status;
}

static int bytewise(const void *a, const void *b) { return memcmp(a, b, sizeof(file_name)); }

stow_status stow_places_visit(const stow_place *within, stow_place_visitor *visit, void *context) {
    file_names names = {0};
    stow_status status = list_files(within->directory, &names);
    if (names.count > 1) qsort(names.items, (size_t)names.count, sizeof *names.items, bytewise);
    stow_place place = *within;
    for (int64_t i = 0; i < names.count && status == STOW_OK; i++) {
        const char *space = names.items[i].text, *name = space + strlen(space) + 1;
        if (set_space(&place, space) == STOW_OK && set_name(&place, name, *name == '.') == STOW_OK)
            status = visit(context, &place);
    }
    free(names.items);
    return status;
}
