#include "import/formats.h"

#include "core/os/system.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BY_COMMAND "`stowage import` puts it on a shelf, whose latest.h5 the library reads"
#define BY_PYTHON "load it in Python, and save it with numpy.save or h5py"
#define BY_XARRAY "convert it to netCDF-4, as with xarray"
#define UNPACK "unpack it first"
#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1

static const struct file_format {
    size_t offset;
    const char *magic;
    size_t length;
    const char *name, *cure;
} file_formats[] = {
    {AT(0, "CDF\1"), "a classic netCDF file", BY_COMMAND},
    {AT(0, "CDF\2"), "a classic netCDF file", BY_COMMAND},
    {AT(0, "CDF\5"), "a classic netCDF file", BY_COMMAND},
    {AT(0, "PK\3\4"), "a zip archive", "if it is a .npz file, " BY_COMMAND},
    {AT(0, "GRIB"), "a GRIB file", "convert it with `cdo -f nc4 copy` or grib_to_netcdf"},
    {AT(0, "BUFR"), "a BUFR file", BY_PYTHON},
    {AT(0, "\x0e\x03\x13\x01"), "an HDF4 file", "convert it with h4toh5"},
    {AT(0, "MATLAB 5.0"), "a MATLAB 5 file", "save it again with -v7.3"},
    {AT(0, "\xcd\xf3\x00\x01"), "a NASA CDF file", BY_PYTHON},
    {AT(0, "SIMPLE  ="), "a FITS file", BY_PYTHON},
    {AT(0, "PAR1"), "a Parquet file", BY_PYTHON},
    {AT(0, "ARROW1"), "an Arrow file", BY_PYTHON},
    {AT(0, "SQLite format 3"), "an SQLite database", BY_PYTHON},
    {AT(0, "II*\0"), "a TIFF file", BY_PYTHON},
    {AT(0, "MM\0*"), "a TIFF file", BY_PYTHON},
    {AT(0, "II+\0"), "a TIFF file", BY_PYTHON},
    {AT(0, "\x89PNG"), "a PNG image", BY_PYTHON},
    {AT(0, "# vtk DataFile"), "a VTK file", BY_PYTHON},
    {AT(0, "<VTKFile"), "a VTK file", BY_PYTHON},
    {AT(0, "<?xml"), "an XML file, such as XDMF or VTK", "name an HDF5 file that it refers to"},
    {AT(0, "%%MatrixMarket"), "a Matrix Market file", BY_PYTHON},
    {AT(0, "NRRD000"), "an NRRD file", BY_PYTHON},
    {AT(344, "n+1\0"), "a NIfTI file", BY_PYTHON},
    {AT(0, "GGUF"), "a GGUF file", BY_PYTHON},
    {AT(0, "version https://git-lfs"), "a Git LFS pointer", "fetch the file with `git lfs pull`"},
    {AT(0, "\x1f\x8b"), "a gzip file", UNPACK},
    {AT(0, "BZh"), "a bzip2 file", UNPACK},
    {AT(1, "7zXZ\0"), "an xz file", UNPACK},
    {AT(0, "\x28\xb5\x2f\xfd"), "a Zstandard file", UNPACK},
    {AT(257, "ustar"), "a tar archive", UNPACK},
    {AT(5, "\0\0\0{\""), "a safetensors file", BY_PYTHON},
    {AT(0, "\x80\2"), "a Python pickle", BY_PYTHON},
    {AT(0, "\x80\3"), "a Python pickle", BY_PYTHON},
    {AT(0, "\x80\4"), "a Python pickle", BY_PYTHON},
    {AT(0, "\x80\5"), "a Python pickle", BY_PYTHON},
};

static const struct directory_format {
    const char *member, *name, *cure;
} directory_formats[] = {
    {"zarr.json", "a Zarr store", BY_XARRAY},
    {".zgroup", "a Zarr store", BY_XARRAY},
    {".zarray", "a Zarr store", BY_XARRAY},
    {"md.idx", "an ADIOS 2 dataset", "convert it with bp2h5"},
    {"latest.h5", "a shelf", "name its latest.h5"},
};

static stow_status refuse(const char *name, const char *cure) {
    return STOW_FAIL(STOW_ERR_UNSUPPORTED, "it is %s; %s", name, cure);
}

stow_status stow_refuse_known_format(const char *path) {
    char start[512];
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return STOW_OK;
    ssize_t length = pread(descriptor, start, sizeof start, 0);
    stow_status status = STOW_OK;
    for (size_t i = 0; i < sizeof file_formats / sizeof *file_formats && !status; i++) {
        const struct file_format *format = &file_formats[i];
        if ((ssize_t)(format->offset + format->length) <= length &&
            memcmp(start + format->offset, format->magic, format->length) == 0)
            status = refuse(format->name, format->cure);
    }
    for (size_t i = 0; i < sizeof directory_formats / sizeof *directory_formats && !status; i++)
        if (faccessat(descriptor, directory_formats[i].member, F_OK, 0) == 0)
            status = refuse(directory_formats[i].name, directory_formats[i].cure);
    close(descriptor);
    return status;
}
