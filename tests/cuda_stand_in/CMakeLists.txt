# Every C file here is part of the stand-in. It has a folder of its own, so that only a test that
# asks for it loads it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuda_stand_in SHARED ${sources})
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuda_stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
set_target_properties(cuda_stand_in PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

# For stowage_test()'s ENV: three devices of either back end. Later settings override these.
string(JOIN : library_path ${CMAKE_CURRENT_BINARY_DIR}/lib $ENV{LD_LIBRARY_PATH})
set(on_cuda STOW_BACKEND=cuda LD_LIBRARY_PATH=${library_path} CUDA_VISIBLE_DEVICES=0,1,2)
set(STOWAGE_ON_CUDA ${on_cuda} PARENT_SCOPE)

set(on_opencl STOW_BACKEND=opencl "POCL_DEVICES=pthread pthread pthread"
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL PATH_SUFFIXES vendors etc/OpenCL/vendors)
if(POCL_ICD)
    list(APPEND on_opencl OCL_ICD_VENDORS=${POCL_ICD}) # or a GPU would come first
endif()
set(STOWAGE_ON_OPENCL ${on_opencl} PARENT_SCOPE)

foreach(topic events ipc kernels)
    stowage_test_program(stand_in_${topic} self_test/test_${topic}.c self_test/bench.c)
    target_include_directories(stand_in_${topic} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(stand_in_${topic} PRIVATE test_support cuda_stand_in)
    stowage_test(stand_in.${topic} ENV ${on_cuda} COMMAND stand_in_${topic})
endforeach()

if(STOWAGE_MPI)
    add_library(gpu_aware_mpi MODULE gpu_aware_mpi/gpu_aware_mpi.c)
    target_include_directories(gpu_aware_mpi PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(gpu_aware_mpi PRIVATE MPI::MPI_C ${CMAKE_DL_LIBS})
    set_target_properties(gpu_aware_mpi PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

    stowage_test_program(stand_in_mpi self_test/test_mpi.c self_test/bench.c)
    target_include_directories(stand_in_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(stand_in_mpi PRIVATE test_support cuda_stand_in MPI::MPI_C ${CMAKE_DL_LIBS})
    add_dependencies(stand_in_mpi gpu_aware_mpi)
    stowage_test(stand_in.mpi RANKS 2
        ENV ${on_cuda} ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
        COMMAND env LD_PRELOAD=$<TARGET_FILE:gpu_aware_mpi> ${CMAKE_CROSSCOMPILING_EMULATOR}
            $<TARGET_FILE:stand_in_mpi>)
endif()
