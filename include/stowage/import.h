/* Reading files that are not on a shelf: HDF5, which includes netCDF-4 and MATLAB 7.3, and NumPy's
 * .npy. A file's contents tell which it is, and other known formats are refused by name. A .npy
 * file holds one array, whose `dataset` is NULL or "", and which arrives with the shape and the
 * indices that NumPy gives it in either order. docs/import.md has the conventions and the limits.
 */
#ifndef STOWAGE_IMPORT_H
#define STOWAGE_IMPORT_H

#include <stowage/form.h>
#include <stowage/shelf.h>

/* ---- What a file holds */

/* `obstacle` is NULL if the thing can be imported, and otherwise says why not. Both strings are
 * printable UTF-8, and last for the call. */
typedef void stow_import_visitor(void *context, const char *name, const char *obstacle);

/* Local. Calls `visit` with the path of each dataset in the file, without a leading slash. A second
 * name for a dataset or a group, a soft link, a link that leads nowhere and a group that is not
 * entered come with an obstacle. */
STOW_CHECKED stow_status stow_import_list(const char *path, stow_import_visitor *visit,
                                          void *context);

typedef void stow_group_attr_visitor(void *context, const char *group, const char *key);

/* Local. Calls `visit` for each attribute of the file, whose `group` is "/", and of its groups. No
 * call imports these. */
STOW_CHECKED stow_status stow_import_list_group_attrs(const char *path,
                                                      stow_group_attr_visitor *visit,
                                                      void *context);

/* ---- Into an array, which gets the values meant: packed numbers are unpacked, and missing cells
 * are NaN in a floating-point array. */

typedef struct stow_import_options {
    /* Only this index of the dataset's slowest axis, which the array then lacks. */
    const int64_t *record;
    /* Only these cells of the dataset or the record. The box has the array's axes and shape. */
    const stow_box *box;
    /* What missing cells become, in an array of any dtype. */
    const double *missing;
    /* Take any dtype, by the rules of stow_convert(). */
    bool convert;
    /* Ignore scale_factor, add_offset, _Unsigned and the attributes that mark missing cells. */
    bool as_stored;
    int64_t reserved[8];
} stow_import_options;

/* Collective. Sets `spec` to the dtype and the shape of a dataset, row-major, with defaults for
 * everything else. For packed numbers the dtype is that of the unpacked ones. Strings, long double
 * and records other than complex numbers are refused. */
STOW_CHECKED stow_status stow_import_spec(stow_team *team, const char *path, const char *dataset,
                                          stow_spec *spec);

/* Collective. The spec of a row-major array that stow_import_with() fills with these options. */
STOW_CHECKED stow_status stow_import_spec_with(stow_team *team, const char *path,
                                               const char *dataset,
                                               const stow_import_options *options, stow_spec *spec);

/* Collective. Fills `array` from a dataset in any byte order, layout or filter that HDF5 can read;
 * every rank must see the file. The shapes must match; a column-major array matches the dataset's
 * shape reversed. So must the dtypes, except that a STOW_F64 array takes any real dataset whose
 * values it holds exactly. After a failure to read, the array's contents are unspecified. */
STOW_CHECKED stow_status stow_import(stow_array *array, const char *path, const char *dataset);

/* Collective. The same with options, which may be NULL. Only the chosen cells are read. */
STOW_CHECKED stow_status stow_import_with(stow_array *array, const char *path, const char *dataset,
                                          const stow_import_options *options);

/* ---- Onto a shelf, which gets the values as stored, with the attributes that explain them */

/* Collective. Has the next commit copy a dataset, with its attributes, onto the shelf, in place of
 * whatever is stored under `name`. Rank 0 streams it during that call, so it needs no array.
 * `skipped`, if not NULL, is called on rank 0 for each attribute that a shelf cannot hold in full,
 * and with the name "labels" for those of an enumeration. */
STOW_CHECKED stow_status stow_shelf_import(stow_shelf *shelf, const char *name, const char *path,
                                           const char *dataset, stow_import_visitor *skipped,
                                           void *context);

/* ---- Many reads of one file */

typedef struct stow_held_file stow_held_file;

/* Local. Keeps a file open, so that this process's imports and commits need not open `path` again.
 * The file must not change until it is released, which must be before MPI_Finalize. */
STOW_CHECKED stow_status stow_import_hold(const char *path, stow_held_file **out);
STOW_API void stow_import_release(stow_held_file *file);

/* ---- For .npy data that is no file of its own, such as a member of a .npz archive */

typedef struct stow_npy_header {
    stow_form form;
    int64_t offset;      /* of the data */
    int64_t swapped_run; /* each run of so many bytes is reversed; 0 if it is little-endian */
    int64_t reserved[4];
} stow_npy_header;

/* Local. Reads the header from the first `bytes` of the data, which must include all of it. */
STOW_CHECKED stow_status stow_npy_parse(const void *start, int64_t bytes, stow_npy_header *out);

/* Local. Turns whole elements, as they follow that header, little-endian. */
STOW_API void stow_npy_swap(const stow_npy_header *header, void *elements, int64_t bytes);

#endif
