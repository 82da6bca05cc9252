# What `run` needs beside the tests of gpu-tests.txt, and the tests of `run` and `pack`.
if(NOT STOWAGE_APPS)
    return()
endif()

stowage_test_program(gpu_probe probe.c)
target_link_libraries(gpu_probe PRIVATE device_rig)

# The benchmark without PETSc and the host's other rivals, which would treble the size of a kit.
stowage_test_program(gpu_bench ${PROJECT_SOURCE_DIR}/apps/bench/cases.c)
target_link_libraries(gpu_bench PRIVATE bench_parts)

foreach(topic run kit)
    stowage_pytest(gpu.${topic} test_${topic}.py TIMEOUT 900 ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short)
endforeach()
set_tests_properties(gpu.kit PROPERTIES LABELS slow)
