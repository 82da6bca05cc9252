stowage_support_library(on_devices_support callers.c tiles.c)
target_link_libraries(on_devices_support PUBLIC test_support_mpi device_rig)

# The settings that a test may run in. Those of the two back ends have three devices.
set(cuda ${STOWAGE_ON_CUDA})
set(cuda.one ${cuda} CUDA_VISIBLE_DEVICES=0)
set(cuda.threads ${cuda} STOW_TEST_THREADS=1)
set(cuda.pinned ${cuda} STAND_IN_IPC=0 STAND_IN_PEERS=0)
set(cuda.aware ${cuda} STOW_TRANSPORTS=MPI ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0)
set(cuda.lying ${cuda.aware} MOCK_MPI_LIES=1)
if(opencl IN_LIST STOWAGE_TEST_BACKENDS)
    set(opencl ${STOWAGE_ON_OPENCL})
    set(opencl.threads ${opencl} STOW_TEST_THREADS=1)
    set(opencl.one ${opencl} POCL_DEVICES=pthread)
    if(STOWAGE_ON_OPENCL_SHIM) # PoCL then runs the kernels in a GPU's groups of 256 threads
        set(opencl.groups ${STOWAGE_ON_OPENCL_SHIM} OPENCL_SHIM_TYPE=gpu)
        set(opencl.no_float64 ${STOWAGE_ON_OPENCL_SHIM} OPENCL_SHIM_NO_FLOAT64=1)
    endif()
endif()

# on_devices_test(TOPIC RANKS SETTING... [ENV VAR=value...]); SETTING.hosts runs on two hosts.
function(on_devices_test topic ranks)
    cmake_parse_arguments(PARSE_ARGV 2 test "" "" ENV)
    set(program on_devices_${topic})
    if(NOT TARGET ${program})
        stowage_test_program(${program} test_${topic}.c)
        target_link_libraries(${program} PRIVATE on_devices_support)
        add_dependencies(${program} gpu_aware_mpi)
    endif()
    foreach(name ${test_UNPARSED_ARGUMENTS})
        string(REPLACE .hosts "" setting ${name})
        set(hosts 1)
        set(command ${program})
        if(name MATCHES "hosts")
            set(hosts 2)
        endif()
        if(name MATCHES "aware|lying")
            set(command env LD_PRELOAD=$<TARGET_FILE:gpu_aware_mpi> $<TARGET_FILE:${program}>)
        endif()
        set(cases "")
        # The two plain settings run them all, and the seed moves.
        if(name MATCHES "[.]" AND NOT topic STREQUAL shelf)
            set(cases STOW_TEST_CASES=24)
        endif()
        if(${setting})
            stowage_test(on_devices.${topic}.${name} RANKS ${ranks} HOSTS ${hosts}
                ENV ${${setting}} ${cases} ${test_ENV} COMMAND ${command})
        endif()
    endforeach()
endfunction()

# These also run on a real GPU, for which tests/gpu/run reads their list.
function(on_any_device topic ranks)
    on_devices_test(${topic} ${ranks} cuda opencl ${ARGN})
    set(gpu_tests "${gpu_tests}${ranks} tests/bin/on_devices_${topic}\n" PARENT_SCOPE)
endfunction()

set(gpu_tests "1 tests/bin/device_conformance real\n")
if(TARGET Stowage::fortran)
    string(APPEND gpu_tests "2 tests/bin/fortran_devices\n")
endif()
on_any_device(ghosts 5 cuda.one cuda.hosts cuda.aware opencl.hosts opencl.groups)
on_any_device(add 4 cuda.one cuda.pinned)
on_any_device(copy 5 cuda.one cuda.pinned cuda.aware opencl.groups)
on_any_device(arithmetic 3 opencl.one opencl.groups)
on_any_device(reduce 4 opencl.one opencl.groups)
on_any_device(shelf 4 cuda.one cuda.threads opencl.threads)
on_any_device(calls 2 cuda.one opencl.one)
on_any_device(callers 2 cuda.one)
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/tests/gpu-tests.txt CONTENT "${gpu_tests}")

on_devices_test(none 2 cuda opencl)
on_devices_test(no_float64 2 opencl.no_float64)

# These need the stand-in's counters and its failures.
on_devices_test(traffic 2 cuda ENV EXPECTED_TRANSPORTS=peer,ipc)
on_devices_test(traffic 2 cuda.aware ENV EXPECTED_TRANSPORTS=pinned,mpi)
on_devices_test(traffic 2 cuda.pinned cuda.lying ENV EXPECTED_TRANSPORTS=pinned,pinned)
on_devices_test(snapshot 2 cuda.threads ENV STAND_IN_MEMORY=33554432 STAND_IN_IPC=0)
on_devices_test(failures 2 cuda cuda.hosts cuda.pinned cuda.aware)

foreach(backend ${STOWAGE_TEST_BACKENDS})
    stowage_pytest(on_devices.values.${backend} test_values.py ENV ${${backend}}
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/array
        STOW_TEST_DRIVER=$<TARGET_FILE:array_calculator>
        STOW_TEST_REDUCER=$<TARGET_FILE:array_reducer>)
endforeach()
