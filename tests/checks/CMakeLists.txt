stowage_test_program(checks_calls calls.c)
target_link_libraries(checks_calls PRIVATE Threads::Threads)
stowage_test_program(checks_views views.c)
target_compile_definitions(checks_views PRIVATE STOW_CHECKED_VIEWS)

foreach(topic calls watchdog views)
    stowage_pytest(checks.${topic} test_${topic}.py ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests
        STOW_TEST_MPICC=${MPI_C_COMPILER})
endforeach()
