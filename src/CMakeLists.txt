# A folder uses only those before it in this list.
set(folders core shm device)
if(STOWAGE_MPI)
    list(APPEND folders team exchange array local hdf5 shelf import job)
endif()
list(TRANSFORM folders APPEND /*.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folders})

add_library(stowage_objects OBJECT)
set_target_properties(stowage_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(stowage_objects PRIVATE . ../include)
target_include_directories(stowage_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${HWLOC_INCLUDE_DIR})
target_compile_options(stowage_objects PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-semantic-interposition>)

# These files run only on a CPU that has their instructions, so one binary serves a whole cluster.
file(GLOB avx2_sources core/*/*_avx2.c)
file(GLOB avx512_sources core/*/*_avx512.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS -mavx2)
    set_source_files_properties(${avx512_sources} PROPERTIES COMPILE_OPTIONS -mavx512f)
    target_compile_definitions(stowage_objects PRIVATE STOW_HAVE_AVX2)
else()
    list(REMOVE_ITEM sources ${avx2_sources} ${avx512_sources})
endif()
if(OPENCL_INCLUDE_DIR)
    target_include_directories(stowage_objects SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
    target_compile_definitions(stowage_objects PRIVATE STOW_HAVE_OPENCL)
else()
    list(FILTER sources EXCLUDE REGEX "/backend/opencl[^/]*$")
endif()
include(../cmake/Kernels.cmake)
stowage_embed_kernels(ptx kernel_ptx.inc)
stowage_embed_kernels(cl kernel_sources.inc)
target_include_directories(stowage_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_sources(stowage_objects PRIVATE ${sources})

if(STOWAGE_MPI)
    target_link_libraries(stowage_objects PRIVATE MPI::MPI_C)
    target_include_directories(stowage_objects SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
    target_compile_options(stowage_objects PRIVATE ${HDF5_C_DEFINITIONS})
endif()

add_library(stowage SHARED $<TARGET_OBJECTS:stowage_objects>)
add_library(stowage_static STATIC $<TARGET_OBJECTS:stowage_objects>)
set_target_properties(stowage PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON)
# Its callbacks at MPI_Finalize and at the exit must outlive a dlclose.
target_link_options(stowage PRIVATE LINKER:-z,nodelete)
set_target_properties(stowage_static PROPERTIES OUTPUT_NAME stowage)

foreach(library stowage stowage_static)
    add_library(Stowage::${library} ALIAS ${library})
    target_compile_features(${library} PUBLIC c_std_11)
    target_include_directories(${library} PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    if(STOWAGE_MPI)
        target_link_libraries(${library} PUBLIC MPI::MPI_C PRIVATE ${HDF5_C_LIBRARIES})
    endif()
    target_link_libraries(${library} PRIVATE ${HWLOC_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
endforeach()
