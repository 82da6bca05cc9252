# CUB's sum as a rival, where nvcc can compile it. The runtime is linked statically and loads the
# driver only when it is called, so the program starts on any machine.
find_program(STOWAGE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
    PATH_SUFFIXES bin)
if(NOT STOWAGE_NVCC OR CMAKE_CROSSCOMPILING)
    return()
endif()
get_filename_component(toolkit ${STOWAGE_NVCC} DIRECTORY)
find_library(STOWAGE_CUDART cudart_static HINTS ${toolkit}/.. PATH_SUFFIXES lib64 lib)

# CUB tunes itself to the architectures that it is compiled for.
set(STOWAGE_NVCC_FLAGS -arch=all-major CACHE STRING "For the benchmark's rival from CUB")
set(nvcc ${STOWAGE_NVCC} -O3 -std=c++17 -Xcompiler -fPIC ${STOWAGE_NVCC_FLAGS})
set(source ${CMAKE_CURRENT_LIST_DIR}/cub.cu)
if(NOT "${nvcc}" STREQUAL "${STOWAGE_NVCC_TRIED}")
    execute_process(COMMAND ${nvcc} -M ${source} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    set(STOWAGE_NVCC_FAILS ${failed} CACHE INTERNAL "It lacks CUB, or refuses the host's compiler")
    set(STOWAGE_NVCC_TRIED "${nvcc}" CACHE INTERNAL "The command that this was found for")
endif()
if(NOT STOWAGE_NVCC_FAILS EQUAL 0 OR NOT STOWAGE_CUDART)
    return()
endif()

message(STATUS "stowage-bench has the rival cub")
add_custom_command(OUTPUT cub.o COMMAND ${nvcc} -c ${source} -o cub.o
    DEPENDS ${source} ${CMAKE_CURRENT_LIST_DIR}/cub.h VERBATIM)
target_sources(bench_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cub.o)
target_compile_definitions(bench_parts PUBLIC HAVE_CUB)
target_link_libraries(bench_parts PRIVATE
    ${STOWAGE_CUDART} stdc++ Threads::Threads ${CMAKE_DL_LIBS})
