stowage_support_library(device_rig fresh.c native.c native_cuda.c native_opencl.c rig.c specimen.c)
target_include_directories(device_rig PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(OPENCL_INCLUDE_DIR)
    target_include_directories(device_rig SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
endif()
target_link_libraries(device_rig PUBLIC test_support Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(device_rig cuda_stand_in)

# One suite for every back end. It fails without PoCL, and is skipped without a GPU.
stowage_test_program(device_conformance conformance.c test_arrays.c test_calls.c test_multi.c
    test_queues.c test_refusals.c test_splays.c test_threads.c test_transfers.c)
target_link_libraries(device_conformance PRIVATE device_rig)
stowage_test(device.pocl ENV ${STOWAGE_ON_OPENCL} COMMAND device_conformance simulated)
stowage_test(device.stand_in ENV ${STOWAGE_ON_CUDA} COMMAND device_conformance simulated)
stowage_test(device.stand_in.small_pitch ENV ${STOWAGE_ON_CUDA} STAND_IN_PITCH=96
    COMMAND device_conformance simulated transfers)
stowage_test(device.stand_in.no_peers ENV ${STOWAGE_ON_CUDA} STAND_IN_PEERS=0
    COMMAND device_conformance simulated multi splays)
foreach(backend cuda opencl)
    stowage_test(device.gpu.${backend} ENV STOW_BACKEND=${backend} COMMAND device_conformance real)
endforeach()

foreach(topic finding memory failures)
    stowage_test_program(device_${topic} test_${topic}.c)
    target_link_libraries(device_${topic} PRIVATE device_rig)
endforeach()
set(gpu_machine HWLOC_XMLFILE=${CMAKE_CURRENT_SOURCE_DIR}/two_nodes.xml)
stowage_test(device.finding ENV ${STOWAGE_ON_OPENCL} ${STOWAGE_ON_CUDA} ${gpu_machine}
    COMMAND device_finding)
foreach(topic memory failures)
    stowage_test(device.${topic} COMMAND device_${topic}
        ENV ${STOWAGE_ON_CUDA} HWLOC_XMLFILE=${CMAKE_CURRENT_SOURCE_DIR}/two_nodes.xml)
endforeach()

# Drivers that are there and of no use: an empty file, one without functions, and one that needs a
# library which is not on the path.
add_library(device_lost SHARED old_driver.c)
foreach(driver cuda OpenCL)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/empty/lib${driver}.so.1 "")
    foreach(state old needy)
        add_library(device_${state}_${driver} MODULE old_driver.c)
        set_target_properties(device_${state}_${driver} PROPERTIES
            OUTPUT_NAME ${driver} SUFFIX .so.1 SKIP_BUILD_RPATH ON
            LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${state})
        add_dependencies(device_finding device_${state}_${driver})
    endforeach()
    target_link_libraries(device_needy_${driver} PRIVATE -Wl,--no-as-needed device_lost)
endforeach()
foreach(state empty old needy)
    string(JOIN : library_path ${CMAKE_CURRENT_BINARY_DIR}/${state} $ENV{LD_LIBRARY_PATH})
    stowage_test(device.finding.${state} ENV STOW_BACKEND= LD_LIBRARY_PATH=${library_path}
        COMMAND device_finding ${state})
endforeach()
stowage_test(device.finding.absent ENV ${STOWAGE_ON_OPENCL} ${gpu_machine}
    COMMAND device_finding absent)

stowage_test_program(device_finding_opencl test_finding_opencl.c)
target_link_libraries(device_finding_opencl PRIVATE device_rig)
if(STOWAGE_ON_OPENCL_SHIM)
    add_dependencies(device_finding_opencl opencl_shim)
    stowage_test(device.finding.opencl ENV ${STOWAGE_ON_OPENCL_SHIM} COMMAND device_finding_opencl)
endif()

stowage_test_program(device_cuda_header test_cuda_header.c)
target_include_directories(device_cuda_header PRIVATE ${PROJECT_SOURCE_DIR}/src)
find_path(CUDA_HEADER_DIR cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
    PATH_SUFFIXES include)
if(CUDA_HEADER_DIR)
    target_include_directories(device_cuda_header SYSTEM PRIVATE ${CUDA_HEADER_DIR})
    target_compile_definitions(device_cuda_header PRIVATE HAVE_CUDA_H)
endif()
stowage_test(device.cuda_header COMMAND device_cuda_header)

stowage_pytest(device.ptx test_ptx.py ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests)
