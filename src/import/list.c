/* What somebody else's file holds. */
#include "core/base/hash.h"
#include "import/input.h"
#include "shelf/catalog/names.h"
#include "shelf/format/format.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/import.h>
#include <string.h>

typedef struct member {
    char *name;
    H5L_type_t type;
    uint64_t object;   /* the same for all the hard links to one */
    const char *first; /* the first of those, if it is not this one */
} member;

typedef struct lister {
    stow_h5 h5;
    STOW_LIST(member) members;
} lister;

static stow_status note_member(lister *l, hid_t root, const char *name, const H5L_info_t *info) {
    member m = {.type = info->type};
    if (info->type == H5L_TYPE_HARD) {
        if (H5Iget_type(stow_h5_own(&l->h5, H5Oopen(root, name, H5P_DEFAULT))) != H5I_DATASET)
            return l->h5.status;
        m.object = stow_hash(&info->u, sizeof(haddr_t), 0);
    }
    if (!STOW_RESERVE(&l->members, l->members.count + 1) || !(m.name = strdup(name)))
        return STOW_NO_MEMORY();
    l->members.items[l->members.count++] = m;
    return STOW_OK;
}

static herr_t visit_link(hid_t root, const char *name, const H5L_info_t *info, void *context) {
    static const char bookkeeping[] = STOW_BOOKKEEPING "/";
    lister *l = context;
    if (strncmp(name, &bookkeeping[1], sizeof bookkeeping - 2) == 0) return 0;
    int64_t mark = l->h5.handles.count;
    STOW_H5_TRY(&l->h5, note_member(l, root, name, info));
    stow_h5_close_since(&l->h5, mark);
    return l->h5.status == STOW_OK ? 0 : 1;
}

/* Part by part, as a walk through the groups meets them. */
static int by_name(const void *first, const void *second) {
    const char *a = ((const member *)first)->name, *b = ((const member *)second)->name;
    while (*a && *a == *b) a++, b++;
    return (*a == '/' ? 1 : 2 * (unsigned char)*a) - (*b == '/' ? 1 : 2 * (unsigned char)*b);
}

static int by_object(const void *first, const void *second) {
    uint64_t a = ((const member *)first)->object, b = ((const member *)second)->object;
    return a == b ? by_name(first, second) : (a > b) - (a < b);
}

static void sort_members(member *members, size_t count) {
    qsort(members, count, sizeof *members, by_object);
    for (member *m = members + 1; m < members + count; m++)
        if (m->type == H5L_TYPE_HARD && m->object == m[-1].object)
            m->first = m[-1].first ? m[-1].first : m[-1].name;
    qsort(members, count, sizeof *members, by_name);
}

/* What cannot be read is a failure, and what cannot be represented or found an obstacle. */
static stow_status try_opening(const char *path, const char *name, char *obstacle) {
    stow_input input;
    stow_input_open(&input, path, name);
    stow_status status = stow_input_close(&input);
    if (status == STOW_ERR_IO || status == STOW_ERR_DAMAGED || status == STOW_ERR_MEMORY)
        return stow_input_explain(status, path, name);
    if (status != STOW_OK) snprintf(obstacle, STOW_MESSAGE_BYTES, "%s", stow_error_message());
    return STOW_OK;
}

static stow_status report(const char *path, const member *m, stow_import_visitor *visit,
                          void *context) {
    char obstacle[STOW_MESSAGE_BYTES] = "";
    bool is_printable = stow_is_printable(m->name);
    if (!is_printable)
        snprintf(obstacle, sizeof obstacle, "its name is not printable UTF-8");
    else if (m->first)
        snprintf(obstacle, sizeof obstacle, "it is another name for %s", m->first);
    else if (m->type == H5L_TYPE_SOFT)
        snprintf(obstacle, sizeof obstacle, "it is a soft link");
    else
        STOW_TRY(try_opening(path, m->name, obstacle));
    stow_text name = stow_printable(m->name), text = stow_printable(obstacle);
    visit(context, is_printable ? m->name : name.text, *obstacle ? text.text : NULL);
    return STOW_OK;
}

stow_status stow_import_list(const char *path, stow_import_visitor *visit, void *context) {
    STOW_NEED(path);
    STOW_NEED(visit);
    stow_file npy;
    STOW_TRY(stow_input_explain(stow_input_sniff(path, &npy), path, NULL));
    if (npy.is_open) {
        stow_file_drop(&npy);
        return report(path, &(member){.name = ""}, visit, context);
    }
    lister l = {0};
    stow_h5_begin(&l.h5, STOW_ERR_IO);
    hid_t file = stow_input_open_hdf5(&l.h5, path);
    /* Asked to sort a damaged group, HDF5 1.10 frees pointers that it never set. */
    stow_h5_ok(&l.h5, H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, visit_link, &l));
    stow_status status = stow_input_explain(stow_h5_end(&l.h5), path, NULL);
    if (l.members.count > 1) sort_members(l.members.items, (size_t)l.members.count);
    for (int64_t i = 0; i < l.members.count && status == STOW_OK; i++)
        status = report(path, &l.members.items[i], visit, context);
    for (int64_t i = 0; i < l.members.count; i++) free(l.members.items[i].name);
    free(l.members.items);
    return status;
}
