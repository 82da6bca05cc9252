set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# xxHash is compiled in from its header, once for each instruction set.
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "xxhash.h (0.8 or later) was not found: install it or set XXHASH_INCLUDE_DIR")
endif()

find_path(HWLOC_INCLUDE_DIR hwloc.h)
find_library(HWLOC_LIBRARY hwloc)
if(NOT HWLOC_INCLUDE_DIR OR NOT HWLOC_LIBRARY)
    message(FATAL_ERROR "hwloc (2.1 or later) was not found: install it or set CMAKE_PREFIX_PATH")
endif()

# The drivers are loaded at run time, so only OpenCL's headers are needed, and nothing of CUDA's.
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT OPENCL_INCLUDE_DIR)
    message(STATUS "CL/cl.h was not found, so there will be no OpenCL back end")
endif()

if(STOWAGE_MPI)
    find_package(MPI 3 REQUIRED COMPONENTS C)
    # The library works with either build of HDF5; the benchmark's rival needs the parallel one.
    option(HDF5_PREFER_PARALLEL "Take a parallel HDF5 when there are both" ON)
    find_package(HDF5 1.10.2 REQUIRED COMPONENTS C)
    # FindHDF5 misreads the wrapper of an HDF5 that CMake built, as all are from 2.0 on.
    foreach(folder ${HDF5_C_INCLUDE_DIRS})
        if(EXISTS ${folder}/H5pubconf.h)
            file(STRINGS ${folder}/H5pubconf.h has_parallel REGEX "^#define H5_HAVE_PARALLEL ")
            if(has_parallel)
                set(HDF5_IS_PARALLEL ON)
            endif()
        endif()
    endforeach()
endif()

# A library that only the programs need, as the target apps_NAME.
function(stowage_find_for_apps name variable header library title)
    find_path(${variable}_INCLUDE_DIR ${header})
    find_library(${variable}_LIBRARY ${library})
    if(NOT ${variable}_INCLUDE_DIR OR NOT ${variable}_LIBRARY)
        message(FATAL_ERROR "The programs need ${title}: install it, set CMAKE_PREFIX_PATH, or set "
            "STOWAGE_APPS=OFF")
    endif()
    add_library(apps_${name} UNKNOWN IMPORTED)
    set_target_properties(apps_${name} PROPERTIES IMPORTED_LOCATION ${${variable}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${${variable}_INCLUDE_DIR})
endfunction()

if(STOWAGE_MPI AND STOWAGE_APPS)
    find_package(PNG 1.6 QUIET)
    if(NOT PNG_FOUND)
        message(FATAL_ERROR "The stowage command needs libpng 1.6: install it, or set STOWAGE_APPS=OFF")
    endif()
    stowage_find_for_apps(json JSONC json-c/json.h json-c "json-c (0.13 or later)")
    stowage_find_for_apps(utf8proc UTF8PROC utf8proc.h utf8proc "utf8proc (2.1 or later)")
    stowage_find_for_apps(zip LIBZIP zip.h zip "libzip (1.0 or later)")
    stowage_find_for_apps(netcdf NETCDF netcdf.h netcdf "netCDF-C (4.4 or later)")
endif()
