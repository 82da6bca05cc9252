#include "import/exported.h"

#include "core/copy/view.h"
#include "import/peek.h"
#include "shelf/format/format.h"
#include "shelf/run/shelf.h"

#include <stdio.h>
#include <stdlib.h>
#include <stowage/stored.h>
#include <string.h>

#define VERIFIED_BYTES (4 * STOW_MIB) /* at a time */

/* Of the object's file. A shelf's linked files have the bookkeeping, but no record in it. */
static bool has_record(stow_h5 *h5, hid_t object) {
    H5L_info_t link;
    htri_t exists = H5Lexists(object, STOW_BOOKKEEPING, H5P_DEFAULT);
    if (!stow_h5_ok(h5, exists) || !exists ||
        !stow_h5_ok(h5, H5Lget_info(object, STOW_BOOKKEEPING, &link, H5P_DEFAULT)) ||
        link.type != H5L_TYPE_HARD)
        return false;
    exists = H5Aexists_by_name(object, STOW_BOOKKEEPING, "parent", H5P_DEFAULT);
    return stow_h5_ok(h5, exists) && exists;
}

/* What another tool has added or rewritten, as by compressing it, is like any other dataset. */
static stow_status unless_foreign(stow_status status) {
    return status == STOW_ERR_UNSUPPORTED || status == STOW_ERR_NOT_FOUND ||
                   status == STOW_ERR_ARGUMENT
               ? STOW_OK
               : status;
}

static stow_status open_shelf(stow_h5 *h5, hid_t object, stow_exported *out) {
    const stow_path path = stow_file_of_object(h5, object);
    STOW_TRY(h5->status);
    stow_held_file *held = stow_find_held_file(path.text);
    stow_shelf **shelf = held ? &held->shelf : &out->own_shelf;
    if (!*shelf)
        STOW_TRY(stow_shelf_open(NULL, path.text, &(stow_shelf_options){.read_only = true}, shelf));
    out->shelf = *shelf;
    return STOW_OK;
}

/* The same for all the hard links to one object, and 0 for anything else. */
static haddr_t address_of(hid_t group, const char *name) {
    H5L_info_t link;
    haddr_t address = 0;
    if (H5Lget_info(group, name, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD)
        memcpy(&address, &link.u, sizeof address);
    return address;
}

/* Another tool may have given the dataset a second name, which the shelf does not know. */
static stow_status find_by_address(stow_h5 *h5, const stow_member *member, stow_exported *out) {
    const haddr_t wanted = address_of(member->group, member->name.text);
    hid_t root = stow_h5_own(h5, H5Gopen2(member->group, "/", H5P_DEFAULT));
    for (int64_t i = 0; wanted && i < stow_shelf_count(out->shelf); i++) {
        const char *name = stow_shelf_name(out->shelf, i);
        if (address_of(root, name) == wanted)
            return stow_shelf_lookup_stored(out->shelf, name, &out->stored);
    }
    return h5->status;
}

/* `object` is the dataset itself, or with a `link` the group that has that. */
static stow_status find(stow_h5 *h5, hid_t object, const char *link, stow_exported *out) {
    stow_path name = {""};
    if (!stow_h5_ok(h5, H5Iget_name(object, name.text, sizeof name.text))) return h5->status;
    const size_t used = strlen(name.text);
    if (link)
        snprintf(name.text + used, sizeof name.text - used, "%s%s", used > 1 ? "/" : "", link);
    STOW_TRY(open_shelf(h5, object, out));
    return stow_shelf_lookup_stored(out->shelf, name.text, &out->stored);
}

/* The checksums of what lies in a linked file are found through the generation that links it. */
stow_status stow_exported_open(stow_h5 *h5, const stow_member *member, hid_t dataset,
                               stow_exported *out) {
    *out = (stow_exported){0};
    stow_status status = STOW_OK;
    if (has_record(h5, dataset)) {
        status = find(h5, dataset, NULL, out);
        if (status == STOW_ERR_NOT_FOUND && out->shelf &&
            stow_peek_has(dataset, STOW_RESERVED_PREFIX "first_checksum"))
            status = find_by_address(h5, member, out);
    } else if (*member->last_link.text && has_record(h5, member->group_of_last_link)) {
        status = find(h5, member->group_of_last_link, member->last_link.text, out);
    }
    if (status != STOW_OK) out->stored = NULL;
    return STOW_H5_TRY(h5, unless_foreign(status));
}

void stow_exported_close(stow_exported *exported) { stow_shelf_discard(exported->own_shelf); }

stow_status stow_exported_read(const stow_exported *exported, const stow_view *slab) {
    stow_view cells = *slab;
    if (exported->stored->description->spec.order == STOW_COLUMN_MAJOR)
        STOW_TRY(stow_view_transpose(slab, NULL, &cells));
    const stow_box box = stow_view_box(&cells);
    return stow_shelf_read(exported->shelf, exported->stored->name, &box, &cells);
}

/* Reading it as a shelf's is not enough, since that turns to a spare copy and HDF5 does not. */
static stow_status compare(stow_h5 *h5, const stow_exported *exported, hid_t dataset,
                           const stow_view *slab, void *scratch) {
    STOW_TRY(stow_exported_read(exported, slab));
    const int64_t mark = h5->handles.count;
    hsize_t start[STOW_MAX_DIMS] = {0}, count[STOW_MAX_DIMS] = {1};
    for (int a = 0; a < slab->ndim; a++) {
        start[a] = (hsize_t)slab->start[a];
        count[a] = (hsize_t)slab->shape[a];
    }
    hid_t in_file = stow_h5_own(h5, H5Dget_space(dataset));
    hid_t in_memory = stow_h5_own(h5, H5Screate_simple(slab->ndim ? slab->ndim : 1, count, NULL));
    hid_t type = stow_h5_type(h5, slab->dtype, slab->itemsize);
    if (slab->ndim > 0)
        stow_h5_ok(h5, H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    stow_h5_ok(h5, H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, scratch));
    stow_h5_close_since(h5, mark);
    STOW_TRY(h5->status);
    if (memcmp(slab->data, scratch, (size_t)(stow_view_count(slab) * slab->itemsize)) == 0)
        return STOW_OK;
    return STOW_FAIL(STOW_ERR_DAMAGED, "the copy that HDF5 reads fails its checksum");
}

static stow_status compare_bounds(stow_h5 *h5, const stow_exported *exported, hid_t dataset,
                                  hid_t selection) {
    const stow_spec *spec = &exported->stored->description->spec;
    hsize_t lo[H5S_MAX_RANK] = {0}, hi[H5S_MAX_RANK] = {0};
    if (spec->ndim > 0 && !stow_h5_ok(h5, H5Sget_select_bounds(selection, lo, hi)))
        return h5->status;
    int64_t shape[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < spec->ndim; a++) shape[a] = (int64_t)(hi[a] - lo[a] + 1);
    const int64_t count = stow_shape_count(spec->ndim, shape);
    const int64_t most = stow_min64(stow_divide_up(VERIFIED_BYTES, spec->itemsize), count);
    char *room = malloc((size_t)(2 * most * spec->itemsize));
    stow_view slab = {room, spec->dtype, spec->ndim, .itemsize = spec->itemsize};
    stow_status status = room ? STOW_OK : STOW_NO_MEMORY();
    for (int64_t first = 0; first < count && status == STOW_OK; first += stow_view_count(&slab)) {
        const stow_box box = stow_leading_box(slab.ndim, shape, STOW_ROW_MAJOR, first, most);
        stow_box_shape(slab.ndim, &box, slab.shape);
        for (int a = 0; a < slab.ndim; a++) slab.start[a] = (int64_t)lo[a] + box.lo[a];
        stow_packed_strides(slab.ndim, slab.shape, slab.itemsize, STOW_ROW_MAJOR, slab.strides);
        status = compare(h5, exported, dataset, &slab, room + most * slab.itemsize);
    }
    free(room);
    return status;
}

stow_status stow_exported_verify(stow_h5 *h5, const stow_member *member, hid_t dataset,
                                 hid_t selection) {
    STOW_TRY(h5->status);
    stow_exported exported;
    if (stow_exported_open(h5, member, dataset, &exported) == STOW_OK && exported.stored)
        STOW_H5_TRY(h5, compare_bounds(h5, &exported, dataset, selection));
    stow_exported_close(&exported);
    return h5->status;
}
