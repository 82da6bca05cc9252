if(NOT STOWAGE_APPS)
    return()
endif()

stowage_test_program(affinity_chooser chooser.c)
stowage_test_program(affinity_ensemble ensemble.c)

stowage_test_program(affinity_discovery test_discovery.c)
target_link_libraries(affinity_discovery PRIVATE test_support)
set_target_properties(affinity_discovery PROPERTIES ENABLE_EXPORTS ON)
stowage_test(affinity.discovery ENV ${STOWAGE_ON_CUDA} COMMAND affinity_discovery)

add_library(affinity_amd_driver MODULE amd_driver.c)
set_target_properties(affinity_amd_driver PROPERTIES OUTPUT_NAME OpenCL SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/amd)

# Each test picks a back end, so STOW_BACKEND and the mask among these are dropped in conftest.py.
foreach(topic dealing masks topo jobs teams broken)
    stowage_pytest(affinity.${topic} test_${topic}.py ENV ${STOWAGE_ON_CUDA} ${STOWAGE_ON_OPENCL}
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/command
        PYTEST_ADDOPTS=--tb=short)
endforeach()
