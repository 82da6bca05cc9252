# The C samples of each page become PAGE/HEADING-N.inc. PAGE.c includes them all, and runs them.
set(pages guide access shelf local import sharing devices slurm)
list(TRANSFORM pages REPLACE ".+" "${PROJECT_SOURCE_DIR}/docs/\\0.md" OUTPUT_VARIABLE files)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files} samples.py)
execute_process(RESULT_VARIABLE failed COMMAND
    ${STOWAGE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/samples.py ${CMAKE_CURRENT_BINARY_DIR} ${files})
if(failed)
    message(FATAL_ERROR "The samples of the docs could not be extracted")
endif()

foreach(page ${pages})
    stowage_test_program(docs_${page} ${page}.c workplace.c)
    target_link_libraries(docs_${page} PRIVATE test_support_mpi)
    target_include_directories(docs_${page} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    # As in users' code, initialisers leave members out.
    target_compile_options(docs_${page} PRIVATE -Wno-missing-field-initializers)
endforeach()

foreach(page guide access shelf local import slurm)
    stowage_test(docs.${page} RANKS 3 COMMAND docs_${page})
endforeach()
# A sample that speaks for two processes uses one variable for both handles.
stowage_test(docs.sharing RANKS 2 ENV ASAN_OPTIONS=detect_leaks=0 COMMAND docs_sharing)
stowage_test(docs.devices RANKS 2 ENV ${STOWAGE_ON_CUDA} COMMAND docs_devices)
stowage_pytest(docs.pages test_pages.py ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests)
