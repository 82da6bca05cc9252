set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# xxHash is compiled in from its header, once for each instruction set.
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "xxhash.h (0.8 or later) was not found: install it or set XXHASH_INCLUDE_DIR")
endif()

if(STOWAGE_MPI)
    find_package(MPI 3 REQUIRED COMPONENTS C)
    # The library works with either build of HDF5; the benchmark's rival needs the parallel one.
    option(HDF5_PREFER_PARALLEL "Take a parallel HDF5 when there are both" ON)
    find_package(HDF5 1.10.2 REQUIRED COMPONENTS C)
endif()
