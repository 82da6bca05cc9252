if(NOT STOWAGE_APPS)
    return()
endif()

foreach(program parts traveller)
    stowage_test_program(stacks_${program} ${program}.c)
    target_link_libraries(stacks_${program} PRIVATE shelf_fixture)
endforeach()

# On this build alone, unless `run` names others in STOW_TEST_BUILDS.
stowage_pytest(stacks.shelves test_shelves.py TIMEOUT 900 ENV PYTEST_ADDOPTS=--tb=short
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/shelf)
