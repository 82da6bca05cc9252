#include "import/walk.h"

#include "core/base/text.h"
#include "import/caps.h"
#include "import/conventions.h"
#include "shelf/format/format.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct link {
    char *path;
    H5L_type_t type;
    haddr_t object; /* the same for all the hard links to one */
} link;

typedef struct walker {
    stow_h5 h5;
    const stow_walk_visitor *visitor;
    STOW_LIST(link *) links; /* all that were met; a group's lie together */
    void *first_links;       /* a tree for tsearch(), of the first link to each object */
    const char *group_path;  /* of the group that is being listed */
} walker;

static int by_path(const void *a, const void *b) {
    return strcmp((*(link *const *)a)->path, (*(link *const *)b)->path);
}

static int by_object(const void *first, const void *second) {
    haddr_t a = ((const link *)first)->object, b = ((const link *)second)->object;
    return (a > b) - (a < b);
}

static stow_status add_link(walker *w, const char *name, const H5L_info_t *info) {
    /* One byte past the limit is enough to refuse it. */
    char path[STOW_LONGEST_MEMBER_PATH + 2];
    snprintf(path, sizeof path, "%s%s%s", w->group_path, *w->group_path ? "/" : "", name);
    link *added = STOW_RESERVE(&w->links, w->links.count + 1)
                      ? malloc(sizeof(link) + strlen(path) + 1)
                      : NULL;
    if (!added) return STOW_NO_MEMORY();
    *added = (link){memcpy(added + 1, path, strlen(path) + 1), info->type, 0};
    if (info->type == H5L_TYPE_HARD) memcpy(&added->object, &info->u, sizeof added->object);
    w->links.items[w->links.count++] = added;
    return STOW_OK;
}

static herr_t meet_link(hid_t group, const char *name, const H5L_info_t *info, void *context) {
    (void)group;
    walker *w = context;
    return STOW_H5_TRY(&w->h5, add_link(w, name, info)) != STOW_OK;
}

static stow_status tell(const walker *w, const char *path, const char *obstacle) {
    return w->visitor->member ? w->visitor->member(w->visitor->context, path, obstacle) : STOW_OK;
}

/* A netCDF variable under an alias is reached by its own name, which a dimension has. */
static bool is_hidden(hid_t group, const char *name, int depth) {
    if (depth == 0 && strcmp(name, &STOW_BOOKKEEPING[1]) == 0) return true;
    size_t alias = strlen(STOW_NETCDF_ALIAS);
    return strncmp(name, STOW_NETCDF_ALIAS, alias) == 0 &&
           H5Lexists(group, name + alias, H5P_DEFAULT) > 0;
}

static stow_status walk_group(walker *w, hid_t group, const char *path, int depth);

static stow_status visit_link(walker *w, hid_t group, const link *l, int depth) {
    const char *slash = strrchr(l->path, '/'), *name = slash ? slash + 1 : l->path;
    if (strlen(l->path) > STOW_LONGEST_MEMBER_PATH) return tell(w, l->path, "its path is too long");
    if (!stow_is_printable(name)) return tell(w, l->path, "its name is not printable UTF-8");
    if (is_hidden(group, name, depth)) return STOW_OK;
    if (l->type == H5L_TYPE_SOFT) return tell(w, l->path, "it is a soft link");
    if (l->type != H5L_TYPE_HARD) return tell(w, l->path, NULL);
    link *const *first = tsearch(l, &w->first_links, by_object);
    if (!first) return STOW_NO_MEMORY();
    if (*first != l) {
        char obstacle[STOW_MESSAGE_BYTES];
        snprintf(obstacle, sizeof obstacle, "it is another name for %s", (*first)->path);
        return tell(w, l->path, obstacle);
    }
    hid_t object = stow_h5_own(&w->h5, H5Oopen(group, name, H5P_DEFAULT));
    STOW_TRY(w->h5.status);
    if (H5Iget_type(object) == H5I_DATASET) {
        stow_h5_close_since(&w->h5, w->h5.handles.count - 1); /* the visitor opens it its own way */
        return tell(w, l->path, NULL);
    }
    if (H5Iget_type(object) != H5I_GROUP) return STOW_OK;
    const char *obstacle = depth == 0 ? stow_matlab_group_obstacle(name) : NULL;
    if (depth == STOW_DEEPEST_GROUP) obstacle = "its groups nest too deeply";
    return obstacle ? tell(w, l->path, obstacle) : walk_group(w, object, l->path, depth + 1);
}

static stow_status walk_group(walker *w, hid_t group, const char *path, int depth) {
    stow_h5 *h5 = &w->h5;
    H5G_info_t info;
    if (!stow_h5_ok(h5, H5Gget_info(group, &info))) return h5->status;
    if (info.nlinks > (hsize_t)stow_max64(STOW_MOST_MEMBERS - w->links.count, 0))
        return STOW_FAIL(STOW_ERR_UNSUPPORTED,
                         "it has more than %d members; import the datasets by their names",
                         STOW_MOST_MEMBERS);
    if (w->visitor->group) STOW_TRY(w->visitor->group(w->visitor->context, h5, path, group));
    int64_t first = w->links.count;
    w->group_path = path;
    /* Asked to sort a damaged group, HDF5 1.10 frees pointers that it never set. */
    stow_h5_ok(h5, H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, meet_link, w));
    int64_t end = w->links.count;
    if (end > first) qsort(w->links.items + first, (size_t)(end - first), sizeof(link *), by_path);
    for (int64_t i = first; i < end && h5->status == STOW_OK; i++) {
        int64_t mark = h5->handles.count;
        h5->status = visit_link(w, group, w->links.items[i], depth);
        stow_h5_close_since(h5, mark);
    }
    return h5->status;
}

static void keep_link(void *unused) { (void)unused; }

stow_status stow_walk_file(const char *path, const stow_walk_visitor *visitor) {
    stow_held_file *held = NULL;
    STOW_TRY(stow_import_hold(path, &held));
    walker w = {.visitor = visitor};
    stow_h5_begin(&w.h5, STOW_ERR_IO);
    w.h5.status = held->handle < 0 ? tell(&w, "", NULL) : walk_group(&w, held->handle, "", 0);
    stow_status status = stow_h5_end(&w.h5);
    tdestroy(w.first_links, keep_link);
    for (int64_t i = 0; i < w.links.count; i++) free(w.links.items[i]);
    free(w.links.items);
    stow_import_release(held);
    return stow_input_explain(status, path, NULL);
}
