if(NOT STOWAGE_APPS)
    return()
endif()

stowage_test_program(command_shelver shelver.c)
stowage_test_program(command_sharer sharer.c)

# For the tests of import, and for those in ../apps and ../python.
add_library(command_meddler MODULE meddler.c)
target_link_libraries(command_meddler PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(command_meddler PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(topic usage ls verify diff show import import_formats import_exports export xdmf tending
              running_job memory shm watch watch_heat)
    stowage_pytest(command.${topic} test_${topic}.py ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short)
endforeach()

add_library(command_bad_site MODULE bad_site.c)
target_link_libraries(command_bad_site PRIVATE MPI::MPI_C)
set_target_properties(command_bad_site PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(topic doctor doctor_jobs)
    stowage_pytest(command.${topic} test_${topic}.py ENV ${STOWAGE_ON_CUDA}
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/affinity
        PYTEST_ADDOPTS=--tb=short)
endforeach()
