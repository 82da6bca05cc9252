if(NOT STOWAGE_APPS)
    return()
endif()

foreach(topic heat heat_messages mg minimal adopt loader bench install)
    stowage_pytest(apps.${topic} test_${topic}.py ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short
        STOW_TEST_CMAKE=${CMAKE_COMMAND} STOW_TEST_CC=${CMAKE_C_COMPILER})
endforeach()

# Built here too, so that it is warned about and linted like the rest.
add_executable(apps_consumer consumer/consumer.c)
target_link_libraries(apps_consumer PRIVATE Stowage::stowage)
