option(STOWAGE_RIVALS "Benchmark against PETSc, Global Arrays, FFTW and CUB, where installed" ON)

# All but the table of cases and the host's optional rivals, which tests/gpu does without.
add_library(bench_parts STATIC
    conversation.c main.c measure.c merging.c options.c pattern.c reach.c report.c scratch.c
    stepping.c work.c
    stowage_access.c stowage_arrays.c stowage_channel.c stowage_many.c stowage_shelf.c
    upload.c rival_channel.c rival_local.c rival_mpi.c rival_mpi_access.c rival_mpi_ghosts.c
    rival_plain.c
    device/driver_cuda.c device/elementwise.c device/field.c device/ghosts.c device/rig.c
    device/stall.c device/sum.c)
target_include_directories(bench_parts PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_parts PUBLIC apps_common m rt PRIVATE apps_json)
stowage_embed_programs(rivals_ptx.inc ${CMAKE_CURRENT_SOURCE_DIR}/device/rivals.ptx)
if(OPENCL_INCLUDE_DIR)
    stowage_embed_programs(rivals_source.inc ${CMAKE_CURRENT_SOURCE_DIR}/device/rivals.cl)
    target_sources(bench_parts PRIVATE device/driver_opencl.c)
    target_include_directories(bench_parts SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
    target_compile_definitions(bench_parts PRIVATE HAVE_OPENCL)
endif()

add_executable(stowage-bench cases.c)
target_link_libraries(stowage-bench PRIVATE bench_parts)
install(TARGETS stowage-bench)

# Builds rival_<name>.c and any SOURCES, and defines HAVE_<NAME>, if every include directory and
# library was found.
function(add_rival name)
    cmake_parse_arguments(PARSE_ARGV 1 rival "" "" "SOURCES;INCLUDES;LIBRARIES")
    if("${rival_INCLUDES};${rival_LIBRARIES}" MATCHES "NOTFOUND")
        return()
    endif()
    message(STATUS "stowage-bench has the rival ${name}")
    string(TOUPPER ${name} upper_name)
    target_sources(stowage-bench PRIVATE rival_${name}.c ${rival_SOURCES})
    target_compile_definitions(stowage-bench PRIVATE HAVE_${upper_name})
    target_include_directories(stowage-bench SYSTEM PRIVATE ${rival_INCLUDES})
    target_link_libraries(stowage-bench PRIVATE ${rival_LIBRARIES})
endfunction()

if(HDF5_IS_PARALLEL)
    add_rival(hdf5 SOURCES rival_hdf5_many.c
        INCLUDES ${HDF5_C_INCLUDE_DIRS} LIBRARIES ${HDF5_C_LIBRARIES})
endif()
if(NOT STOWAGE_RIVALS)
    return()
endif()

include(device/Cub.cmake)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(PETSC QUIET PETSc>=3.17)
endif()
if(PETSC_FOUND)
    add_rival(petsc SOURCES rival_petsc_faces.c
        INCLUDES ${PETSC_INCLUDE_DIRS} LIBRARIES ${PETSC_LINK_LIBRARIES})
endif()

find_path(FFTW_INCLUDE_DIR fftw3-mpi.h)
find_library(FFTW_MPI_LIBRARY fftw3_mpi)
find_library(FFTW_LIBRARY fftw3)
add_rival(fftw INCLUDES ${FFTW_INCLUDE_DIR} LIBRARIES ${FFTW_MPI_LIBRARY} ${FFTW_LIBRARY})

# Global Arrays comes as a static library, so what it needs must be named too.
find_path(GA_INCLUDE_DIR ga.h)
find_library(GA_LIBRARY NAMES ga-openmpi ga)
find_library(GA_ARMCI_LIBRARY NAMES armci-openmpi armci)
find_library(GA_SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack)
find_library(GA_LAPACK_LIBRARY lapack)
find_library(GA_BLAS_LIBRARY blas)
find_library(GA_FORTRAN_LIBRARY NAMES gfortran libgfortran.so.5)
add_rival(ga SOURCES rival_ga_access.c INCLUDES ${GA_INCLUDE_DIR}
    LIBRARIES ${GA_LIBRARY} ${GA_ARMCI_LIBRARY} ${GA_SCALAPACK_LIBRARY} ${GA_LAPACK_LIBRARY}
              ${GA_BLAS_LIBRARY} ${GA_FORTRAN_LIBRARY} m)
