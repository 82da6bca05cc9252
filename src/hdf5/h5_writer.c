#include "hdf5/h5_writer.h"

#include "core/base/hash.h"

/* It is never opened. With a relative one HDF5 would need a working directory. */
#define IMAGE_NAME "/stowage-image"

enum {
    METADATA_BLOCK_BYTES = 8192,
    HEADER_CHUNK_BYTES = 24576,
    LARGEST_CACHE_BYTES = 128 << 20 /* that HDF5 allows */
};

/* As many as HDF5 allows. Beyond this they go to a heap, where large ones have no checksum. */
enum { MOST_ATTRIBUTES_IN_HEADER = 65535 };

static hid_t make_space(stow_h5 *h5, int ndim, const int64_t *shape) {
    hsize_t extents[STOW_MAX_DIMS] = {0};
    for (int a = 0; a < ndim; a++) extents[a] = (hsize_t)shape[a];
    return stow_h5_own(h5, ndim ? H5Screate_simple(ndim, extents, NULL) : H5Screate(H5S_SCALAR));
}

/* HDF5 lengthens a header that lies at the end of the file, and copies all of it each time. A
 * nameless byte behind it, which goes when its handle does, makes it begin a new chunk. */
static void end_header_chunk(stow_h5_writer *w) {
    stow_h5_own(&w->h5, H5Dcreate_anon(w->file, H5T_NATIVE_UINT8, make_space(&w->h5, 0, NULL),
                                       w->dataset_options, H5P_DEFAULT));
}

void stow_h5_add_attributes(stow_h5_writer *w, hid_t object, const stow_attributes *list) {
    stow_h5 *h5 = &w->h5;
    for (int64_t i = 0, in_chunk = 0; i < list->count && h5->status == STOW_OK; i++) {
        const stow_attribute *attribute = list->items[i];
        const int64_t mark = h5->handles.count;
        bool is_scalar = attribute->dtype == STOW_TEXT || attribute->count == 1;
        hid_t type = stow_h5_type(h5, attribute->dtype, attribute->count + 1);
        hid_t space = make_space(h5, is_scalar ? 0 : 1, &attribute->count);
        hid_t handle = stow_h5_own(
            h5, H5Acreate2(object, attribute->key, type, space, w->attribute_options, H5P_DEFAULT));
        stow_h5_ok(h5, H5Awrite(handle, type, attribute->data));
        stow_h5_close_since(h5, mark);
        if ((in_chunk += stow_attribute_bytes(attribute) + STOW_MAX_NAME) < HEADER_CHUNK_BYTES)
            continue;
        end_header_chunk(w);
        in_chunk = 0;
    }
}

hid_t stow_h5_add_dataset(stow_h5_writer *w, const char *name, const stow_spec *spec,
                          int64_t *offset) {
    stow_h5 *h5 = &w->h5;
    int64_t shape[STOW_MAX_DIMS] = {0};
    stow_file_shape(spec, shape);
    hid_t type = stow_h5_type(h5, spec->dtype, spec->itemsize);
    hid_t space = make_space(h5, spec->ndim, shape);
    hid_t dataset = stow_h5_own(h5, H5Dcreate2(w->file, name, type, space, w->link_options,
                                               w->dataset_options, H5P_DEFAULT));
    *offset = stow_spec_bytes(spec) > 0 ? (int64_t)H5Dget_offset(dataset) : 0;
    stow_h5_ok(h5, *offset);
    return dataset;
}

void stow_h5_add_table(stow_h5_writer *w, const char *name, const stow_spec *spec,
                       const void *data) {
    stow_h5 *h5 = &w->h5;
    int64_t offset = 0;
    hid_t dataset = stow_h5_add_dataset(w, name, spec, &offset);
    stow_h5_ok(h5, H5Dwrite(dataset, stow_h5_type(h5, spec->dtype, 0), H5S_ALL, H5S_ALL,
                            H5P_DEFAULT, data));
    uint64_t checksum = stow_hash(data, (size_t)stow_spec_bytes(spec), 0);
    stow_attributes own = {0};
    stow_attr attr = {"checksum", STOW_U64, 1, &checksum};
    STOW_H5_TRY(h5, stow_attributes_put(&own, &attr, NULL));
    stow_h5_add_attributes(w, dataset, &own);
    stow_attributes_free(&own);
}

static void fix_cache(stow_h5 *h5, hid_t access, int64_t bytes) {
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    stow_h5_ok(h5, H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = true;
    cache.initial_size = cache.min_size = cache.max_size =
        (size_t)stow_min64(bytes, LARGEST_CACHE_BYTES);
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    stow_h5_ok(h5, H5Pset_mdc_config(access, &cache));
}

static void choose_options(stow_h5_writer *w) {
    stow_h5 *h5 = &w->h5;
    w->link_options = stow_h5_own(h5, H5Pcreate(H5P_LINK_CREATE));
    stow_h5_ok(h5, H5Pset_create_intermediate_group(w->link_options, 1));
    stow_h5_ok(h5, H5Pset_char_encoding(w->link_options, H5T_CSET_UTF8));
    w->attribute_options = stow_h5_own(h5, H5Pcreate(H5P_ATTRIBUTE_CREATE));
    stow_h5_ok(h5, H5Pset_char_encoding(w->attribute_options, H5T_CSET_UTF8));
    w->dataset_options = stow_h5_own(h5, H5Pcreate(H5P_DATASET_CREATE));
    stow_h5_ok(h5, H5Pset_alloc_time(w->dataset_options, H5D_ALLOC_TIME_EARLY));
    stow_h5_ok(h5, H5Pset_fill_time(w->dataset_options, H5D_FILL_TIME_NEVER));
    stow_h5_ok(h5, H5Pset_obj_track_times(w->dataset_options, false));
    stow_h5_ok(h5, H5Pset_attr_phase_change(w->dataset_options, MOST_ATTRIBUTES_IN_HEADER, 0));
}

/* The 1.8 format is the oldest whose metadata has checksums, and every reader knows it. */
void stow_h5_writer_begin(stow_h5_writer *w, stow_image *image, int64_t cache_bytes,
                          int64_t alignment) {
    stow_h5 *h5 = image->h5 = &w->h5;
    stow_h5_begin(h5, STOW_ERR_IO);
    hid_t access = stow_image_access(image);
    stow_h5_ok(h5, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    stow_h5_ok(h5, H5Pset_alignment(access, (hsize_t)alignment, (hsize_t)alignment));
    stow_h5_ok(h5, H5Pset_meta_block_size(access, METADATA_BLOCK_BYTES));
    if (cache_bytes > 0) fix_cache(h5, access, cache_bytes);
    w->file = stow_h5_own(h5, image->size > 0
                                  ? H5Fopen(IMAGE_NAME, H5F_ACC_RDWR, access)
                                  : H5Fcreate(IMAGE_NAME, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    choose_options(w);
}
