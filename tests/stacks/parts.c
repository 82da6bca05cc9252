/* Prints what it was compiled with, and the MPI and the HDF5 that it has loaded: a line each. */
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
#ifdef __clang__
    printf("clang %d.%d\n", __clang_major__, __clang_minor__);
#else
    printf("gcc %d.%d\n", __GNUC__, __GNUC_MINOR__);
#endif
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "", *rest = NULL;
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    mpi[strcspn(mpi, ",\n")] = '\0';
    for (char *word = strtok_r(mpi, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        printf("%s%s", word == mpi ? "" : " ", word);

    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
#ifdef H5_HAVE_PARALLEL
    const char *kind = "parallel";
#else
    const char *kind = "serial";
#endif
    printf("\n%s HDF5 %u.%u.%u\n", kind, major, minor, release);
    return H5check() < 0; /* whether the headers were that library's */
}
