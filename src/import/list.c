/* What somebody else's file holds. The caller hears of it only once HDF5 is as the caller left it.
 */
#include "core/base/text.h"
#include "import/conventions.h"
#include "import/walk.h"

#include <stdlib.h>
#include <string.h>

/* A name with its obstacle or NULL, or a group with a key. */
typedef struct finding {
    char *name, *detail;
} finding;

typedef struct lister {
    const char *path;
    STOW_LIST(finding) findings;
    stow_h5 *h5; /* this and the next: while a group's attributes are listed */
    const char *group;
} lister;

static char *printable_copy(const char *text) {
    return stow_is_printable(text) ? strdup(text) : strdup(stow_printable(text).text);
}

static stow_status note(lister *l, const char *name, const char *detail) {
    if (!STOW_RESERVE(&l->findings, l->findings.count + 1)) return STOW_NO_MEMORY();
    finding *added = &l->findings.items[l->findings.count++];
    *added = (finding){printable_copy(name), detail ? printable_copy(detail) : NULL};
    return added->name && (added->detail || !detail) ? STOW_OK : STOW_NO_MEMORY();
}

/* What cannot be read is a failure, and what cannot be represented or found an obstacle. */
static stow_status note_member(void *context, const char *name, const char *obstacle) {
    lister *l = context;
    if (obstacle) return note(l, name, obstacle);
    stow_input input;
    stow_input_open(&input, l->path, name);
    stow_input_check(&input);
    stow_status status = stow_input_close(&input);
    if (status == STOW_ERR_IO || status == STOW_ERR_DAMAGED || status == STOW_ERR_MEMORY)
        return *name ? stow_explain(status, "%s", name) : status;
    return note(l, name, status == STOW_OK ? NULL : stow_error_message());
}

static herr_t note_attribute(hid_t group, const char *key, const H5A_info_t *info, void *context) {
    (void)info;
    lister *l = context;
    if (stow_netcdf_is_bookkeeping(l->h5, group, key)) return 0;
    return STOW_H5_TRY(l->h5, note(l, *l->group ? l->group : "/", key)) != STOW_OK;
}

static stow_status note_attributes(void *context, stow_h5 *h5, const char *path, hid_t group) {
    lister *l = context;
    l->h5 = h5;
    l->group = path;
    stow_h5_ok(h5, H5Aiterate2(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, note_attribute, l));
    return h5->status;
}

static stow_status list(const char *path, stow_walk_visitor visitor, stow_import_visitor *visit,
                        void *context) {
    lister l = {.path = path};
    visitor.context = &l;
    stow_status status = stow_walk_file(path, &visitor);
    STOW_FOR_EACH(found, l.findings) {
        if (status == STOW_OK) visit(context, found->name, found->detail);
        free(found->name);
        free(found->detail);
    }
    free(l.findings.items);
    return status;
}

stow_status stow_import_list(const char *path, stow_import_visitor *visit, void *context) {
    STOW_NEED(path);
    STOW_NEED(visit);
    return list(path, (stow_walk_visitor){.member = note_member}, visit, context);
}

stow_status stow_import_list_group_attrs(const char *path, stow_group_attr_visitor *visit,
                                         void *context) {
    STOW_NEED(path);
    STOW_NEED(visit);
    return list(path, (stow_walk_visitor){.group = note_attributes}, visit, context);
}
