# Every C file here is part of the stand-in. It has a folder of its own, so that only a test that
# asks for it loads it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuda_stand_in SHARED ${sources})
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuda_stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(cuda_stand_in PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/lib)

# For stowage_test()'s ENV: three devices of either back end. Later settings override these.
string(JOIN : library_path ${CMAKE_CURRENT_BINARY_DIR}/lib $ENV{LD_LIBRARY_PATH})
set(STOWAGE_ON_CUDA STOW_BACKEND=cuda LD_LIBRARY_PATH=${library_path} CUDA_VISIBLE_DEVICES=0,1,2
    PARENT_SCOPE)

set(on_opencl STOW_BACKEND=opencl "POCL_DEVICES=pthread pthread pthread"
    POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/pocl-cache)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL PATH_SUFFIXES vendors etc/OpenCL/vendors)
if(POCL_ICD)
    list(APPEND on_opencl OCL_ICD_VENDORS=${POCL_ICD}) # or a GPU would come first
endif()
set(STOWAGE_ON_OPENCL ${on_opencl} PARENT_SCOPE)
