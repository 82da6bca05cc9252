stowage_pytest(api.surface test_surface.py ENV
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests STOW_TEST_MPICC=${MPI_C_COMPILER})
stowage_pytest(api.layers test_layers.py)
stowage_pytest(api.typed test_typed.py ENV STOW_TEST_MPICC=${MPI_C_COMPILER})

stowage_test_program(api_results test_results.c)
target_link_libraries(api_results PRIVATE test_support_mpi)
stowage_test(api.results RANKS 2 COMMAND api_results)
