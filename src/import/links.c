#include "import/links.h"

#include "import/caps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ORIGIN "${ORIGIN}"

/* `directory` has `length` bytes, and may start with ORIGIN for the directory of `parent`. */
static bool look_in(const char *directory, size_t length, const char *parent, const char *name,
                    stow_path *found) {
    size_t skipped = strncmp(directory, ORIGIN, strlen(ORIGIN)) == 0 ? strlen(ORIGIN) : 0;
    stow_path origin = skipped ? stow_parent_path(parent) : (stow_path){""};
    bool needs_slash = length > skipped || !strchr(origin.text, '/');
    int needed =
        snprintf(found->text, sizeof found->text, "%s%.*s%s%s", origin.text,
                 (int)(length - skipped), directory + skipped, needs_slash ? "/" : "", name);
    return needed < (int)sizeof found->text && access(found->text, F_OK) == 0;
}

stow_status stow_find_linked_file(const char *parent, const char *name, const char *variable,
                                  stow_path *found) {
    snprintf(found->text, sizeof found->text, "%s", name);
    if (*name == '/' && access(name, F_OK) == 0) return STOW_OK;
    const char *relative = *name == '/' ? strrchr(name, '/') + 1 : name;
    for (const char *list = getenv(variable); list && *list; list += strspn(list, ":")) {
        size_t length = strcspn(list, ":");
        if (length > 0 && look_in(list, length, parent, relative, found)) return STOW_OK;
        list += length;
    }
    if (look_in(ORIGIN, strlen(ORIGIN), parent, relative, found)) return STOW_OK;
    char *target = realpath(parent, NULL);
    stow_path beside = *found;
    bool is_found = target && look_in(ORIGIN, strlen(ORIGIN), target, relative, found);
    free(target);
    if (is_found) return STOW_OK;
    return STOW_FAIL(STOW_ERR_NOT_FOUND,
                     "its data is in %s, which is missing (%s can name its directory)",
                     *name == '/' ? name : beside.text, variable);
}

typedef struct follower {
    stow_h5 *h5;
    stow_member at;
    int hops;
} follower;

static stow_status follow(follower *f, const char *path);

static stow_status absent(void) {
    return STOW_FAIL(STOW_ERR_NOT_FOUND, "the file has no such dataset");
}

static stow_status follow_external(follower *f, const char *value, size_t bytes) {
    const char *file = NULL, *object = NULL;
    stow_path parent = stow_file_of_object(f->h5, f->at.group), found;
    if (!stow_h5_ok(f->h5, H5Lunpack_elink_val(value, bytes, NULL, &file, &object)))
        return f->h5->status;
    STOW_TRY(stow_find_linked_file(parent.text, file, "HDF5_EXT_PREFIX", &found));
    f->at.group = stow_open_foreign_file(f->h5, found.text, NULL);
    STOW_H5_TRY(f->h5, follow(f, object));
    return stow_explain(f->h5->status, "its link to %s:%s", found.text, object);
}

static stow_status hop(follower *f, const H5L_info_t *link) {
    if (link->type != H5L_TYPE_SOFT && link->type != H5L_TYPE_EXTERNAL)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it is behind a user-defined link");
    if (++f->hops > STOW_MOST_LINK_HOPS)
        return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it is behind more than %d links",
                         STOW_MOST_LINK_HOPS);
    size_t bytes = link->u.val_size;
    char *value = calloc(bytes + 1, 1);
    if (!value) return STOW_NO_MEMORY();
    stow_h5_ok(f->h5, H5Lget_val(f->at.group, f->at.name.text, value, bytes, H5P_DEFAULT));
    if (link->type == H5L_TYPE_EXTERNAL) {
        f->at.group_of_last_link = f->at.group;
        f->at.last_link = f->at.name;
    }
    strcpy(f->at.name.text, ".");
    STOW_H5_TRY(f->h5,
                link->type == H5L_TYPE_SOFT ? follow(f, value) : follow_external(f, value, bytes));
    free(value);
    return f->h5->status;
}

static stow_status step(follower *f, const char *part, size_t length) {
    stow_h5 *h5 = f->h5;
    if (strcmp(f->at.name.text, ".") != 0) {
        f->at.group = stow_h5_own(h5, H5Oopen(f->at.group, f->at.name.text, H5P_DEFAULT));
        STOW_TRY(h5->status);
        if (H5Iget_type(f->at.group) != H5I_GROUP) return absent();
    }
    if (length >= sizeof f->at.name.text) return absent();
    snprintf(f->at.name.text, sizeof f->at.name.text, "%.*s", (int)length, part);
    if (strcmp(f->at.name.text, ".") == 0) return STOW_OK;
    htri_t exists = H5Lexists(f->at.group, f->at.name.text, H5P_DEFAULT);
    if (!stow_h5_ok(h5, exists)) return h5->status;
    if (!exists) return absent();
    H5L_info_t link;
    if (!stow_h5_ok(h5, H5Lget_info(f->at.group, f->at.name.text, &link, H5P_DEFAULT)))
        return h5->status;
    return link.type == H5L_TYPE_HARD ? STOW_OK : hop(f, &link);
}

static stow_status follow(follower *f, const char *path) {
    if (*path == '/') f->at.group = stow_h5_own(f->h5, H5Gopen2(f->at.group, "/", H5P_DEFAULT));
    for (size_t length = 0; *(path += length + strspn(path + length, "/"));) {
        length = strcspn(path, "/");
        STOW_TRY(STOW_H5_TRY(f->h5, step(f, path, length)));
    }
    return f->h5->status;
}

stow_member stow_follow_links(stow_h5 *h5, hid_t start, const char *name) {
    follower f = {h5, {.group = start, .name = {"."}}, 0};
    STOW_H5_TRY(h5, follow(&f, name));
    return f.at;
}
