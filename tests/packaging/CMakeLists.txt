# It builds the library anew, twice, and without the sanitizers.
if(NOT STOWAGE_SANITIZE_FLAG)
    stowage_pytest(packaging.c_and_fortran test_packages.py TIMEOUT 2400 ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short)
    set_tests_properties(packaging.c_and_fortran PROPERTIES LABELS "slow;packaging")
endif()
