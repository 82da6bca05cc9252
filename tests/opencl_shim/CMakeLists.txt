find_library(OPENCL_LOADER NAMES libOpenCL.so.1)
if(NOT OPENCL_INCLUDE_DIR OR NOT OPENCL_LOADER)
    return()
endif()

# The shim must depend on the real loader by its path, since both have the same name. The linker
# records a library's soname, so it is given an empty library whose soname is that path.
add_library(opencl_loader_path MODULE loader_path.c)
target_link_options(opencl_loader_path PRIVATE LINKER:-soname,${OPENCL_LOADER})

add_library(opencl_shim MODULE shim.c)
add_dependencies(opencl_shim opencl_loader_path)
target_include_directories(opencl_shim SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(opencl_shim PRIVATE LOADER_PATH="${OPENCL_LOADER}")
target_link_options(opencl_shim PRIVATE LINKER:--no-as-needed $<TARGET_FILE:opencl_loader_path>)
if(STOWAGE_SANITIZE_FLAG) # mpiexec, which has no sanitizer, loads it through hwloc
    target_compile_options(opencl_shim PRIVATE -fno-sanitize=all)
    target_link_options(opencl_shim PRIVATE -fno-sanitize=all)
endif()
target_link_libraries(opencl_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(opencl_shim PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

# For stowage_test()'s ENV: PoCL's three devices, through the shim. It is unset without a loader.
string(JOIN : library_path ${CMAKE_CURRENT_BINARY_DIR}/lib $ENV{LD_LIBRARY_PATH})
set(STOWAGE_ON_OPENCL_SHIM ${STOWAGE_ON_OPENCL} LD_LIBRARY_PATH=${library_path} PARENT_SCOPE)
