#include "hdf5/h5_driver.h"

#include "core/geometry/box.h"
#include "hdf5/h5_header.h"

#include <stdlib.h>
#include <string.h>

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

typedef struct driver_file {
    H5FD_t public_part;
    stow_image *image;
    haddr_t allocated;
    stow_h5_header header; /* the last that was read */
} driver_file;

typedef struct driver_info {
    stow_image *image;
} driver_info;

static stow_image *image_of(const H5FD_t *file) { return ((const driver_file *)file)->image; }

static H5FD_t *open_image(const char *name, unsigned flags, hid_t access, haddr_t limit) {
    (void)name, (void)flags, (void)limit;
    const driver_info *info = H5Pget_driver_info(access);
    driver_file *file = info ? calloc(1, sizeof *file) : NULL;
    if (file) file->image = info->image;
    return (H5FD_t *)file;
}

static herr_t close_image(H5FD_t *file) {
    stow_h5_header_free(&((driver_file *)file)->header);
    free(file);
    return 0;
}

/* Reads are not merged, so that each object header is asked for from its first byte. */
static herr_t list_features(const H5FD_t *file, unsigned long *flags) {
    bool reads = file && image_of(file)->file;
    *flags = reads ? 0 : H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return ((const driver_file *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t type, haddr_t end) {
    (void)type;
    ((driver_file *)file)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t type) {
    (void)type;
    return (haddr_t)image_of(file)->size;
}

static herr_t set_size(H5FD_t *file, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    image_of(file)->size = (int64_t)get_allocated(file, H5FD_MEM_DEFAULT);
    return 0;
}

/* HDF5 comes back for the rest of a long header, where an attribute may look like a new one. */
static stow_status read_header(driver_file *file, void *data, int64_t bytes, int64_t offset) {
    const stow_image *image = file->image;
    if (stow_h5_header_copy(&file->header, data, bytes, offset)) return STOW_OK;
    STOW_TRY(stow_h5_read_header(image->file, image->size, offset, &file->header));
    if (stow_h5_header_copy(&file->header, data, bytes, offset)) return STOW_OK;
    return stow_file_read(image->file, data, bytes, offset);
}

/* Where the page that holds `offset` is, or would be inserted. */
static int64_t page_position(const stow_image *image, int64_t offset) {
    int64_t first = 0, end = image->pages.count;
    while (first < end) {
        int64_t middle = first + (end - first) / 2;
        if (image->pages.items[middle].offset + STOW_IMAGE_PAGE_BYTES <= offset)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static herr_t read_image(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address,
                         size_t bytes, void *data) {
    (void)transfer;
    stow_image *image = image_of(file);
    int64_t first = (int64_t)address, end = first + (int64_t)bytes;
    memset(data, 0, bytes);
    if (image->file) {
        int64_t present = stow_min64(end, image->size) - first;
        if (type == H5FD_MEM_OHDR && present > 0)
            STOW_H5_TRY(image->h5, read_header((driver_file *)file, data, present, first));
        else
            STOW_H5_TRY(image->h5, stow_file_read(image->file, data, present, first));
        return image->h5->status == STOW_OK ? 0 : -1;
    }
    for (int64_t i = page_position(image, first);
         i < image->pages.count && image->pages.items[i].offset < end; i++) {
        const stow_image_page *page = &image->pages.items[i];
        int64_t lo = stow_max64(first, page->offset);
        int64_t hi = stow_min64(end, page->offset + STOW_IMAGE_PAGE_BYTES);
        memcpy((char *)data + (lo - first), page->data + (lo - page->offset), (size_t)(hi - lo));
    }
    return 0;
}

static stow_status write_pages(stow_image *image, const char *data, int64_t first, int64_t end) {
    for (int64_t at = first, i = page_position(image, first); at < end; i++) {
        if (i == image->pages.count || image->pages.items[i].offset > at) {
            stow_image_page fresh = {at - at % STOW_IMAGE_PAGE_BYTES, NULL};
            if (!STOW_RESERVE(&image->pages, image->pages.count + 1) ||
                !(fresh.data = calloc(STOW_IMAGE_PAGE_BYTES, 1)))
                return STOW_NO_MEMORY();
            STOW_INSERT(&image->pages, i, fresh);
        }
        const stow_image_page *page = &image->pages.items[i];
        int64_t next = stow_min64(end, page->offset + STOW_IMAGE_PAGE_BYTES);
        memcpy(page->data + (at - page->offset), data + (at - first), (size_t)(next - at));
        at = next;
    }
    image->size = stow_max64(image->size, end);
    return STOW_OK;
}

/* A failure goes to the scope only, so that HDF5 can still close the file. */
static herr_t write_image(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address,
                          size_t bytes, const void *data) {
    (void)type, (void)transfer;
    stow_image *image = image_of(file);
    STOW_H5_TRY(image->h5, write_pages(image, data, (int64_t)address, (int64_t)(address + bytes)));
    return 0;
}

static const H5FD_class_t driver = {
#if H5_VERSION_GE(1, 13, 2)
    .version = H5FD_CLASS_VERSION,
    .value = 471, /* 256 to 511 are not assigned to anyone; it never reaches a file */
#endif
    .name = "stowage",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_WEAK,
    .fapl_size = sizeof(driver_info),
    .open = open_image,
    .close = close_image,
    .query = list_features,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_image,
    .write = write_image,
    .truncate = set_size,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

hid_t stow_image_access(stow_image *image) {
    hid_t registered = stow_h5_own(image->h5, H5FDregister(&driver));
    hid_t access = stow_h5_own(image->h5, H5Pcreate(H5P_FILE_ACCESS));
    bool is_set = stow_h5_ok(image->h5, H5Pset_driver(access, registered, &(driver_info){image}));
    return is_set ? access : H5I_INVALID_HID;
}

stow_status stow_image_copy(stow_image *copy, const stow_image *image) {
    for (int64_t i = 0; i < image->pages.count; i++) {
        const stow_image_page *page = &image->pages.items[i];
        STOW_TRY(write_pages(copy, page->data, page->offset, page->offset + STOW_IMAGE_PAGE_BYTES));
    }
    copy->size = image->size;
    return STOW_OK;
}

stow_status stow_image_save(const stow_image *image, const stow_file *file) {
    STOW_TRY(stow_file_resize(file, image->size));
    for (int64_t i = 0; i < image->pages.count; i++) {
        const stow_image_page *page = &image->pages.items[i];
        int64_t bytes = stow_min64(STOW_IMAGE_PAGE_BYTES, image->size - page->offset);
        STOW_TRY(stow_file_write(file, page->data, bytes, page->offset));
    }
    return STOW_OK;
}

void stow_image_free(stow_image *image) {
    for (int64_t i = 0; i < image->pages.count; i++) free(image->pages.items[i].data);
    free(image->pages.items);
}
