if(STOWAGE_SANITIZE_THREADS OR (STOWAGE_SANITIZE AND NOT CMAKE_C_COMPILER_ID STREQUAL GNU))
    message(STATUS "Python cannot preload this sanitizer, so there will be no Python package")
    return()
endif()
stowage_python_package(${STOWAGE_PYTHON})
if(NOT TARGET stowage_python)
    stowage_absent_test(python "${STOWAGE_PYTHON} lacks cffi or Python.h")
    return()
endif()

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests)
if(STOWAGE_SANITIZE)
    # The runtime must come first, and find C++'s own for PyTorch's exceptions.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND environment LD_PRELOAD=${runtime}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
endif()

foreach(topic api sharing pickling waiting interruptions lifetimes shelf shelf_writes tensors
              programs)
    stowage_pytest(python.${topic} test_${topic}.py ENV ${environment})
endforeach()

if(STOWAGE_APPS)
    stowage_pytest(python.upkeep test_upkeep.py ENV ${environment} STOW_TEST_MPICC=${MPI_C_COMPILER})
endif()

execute_process(COMMAND ${STOWAGE_PYTHON} -c "import mpi4py" RESULT_VARIABLE failed ERROR_QUIET)
if(failed)
    stowage_absent_test(python.teams "${STOWAGE_PYTHON} lacks mpi4py")
else()
    # The first failure on any rank aborts the job.
    foreach(topic arrays team_shelf import)
        stowage_test(python.${topic} RANKS 4 ENV ${environment} COMMAND ${STOWAGE_PYTHON} -m mpi4py
            -m pytest -xq -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
    endforeach()
endif()

# It builds the library anew, twice, and without the sanitizers.
if(NOT STOWAGE_SANITIZE)
    stowage_pytest(packaging.python test_packaging.py TIMEOUT 2400
        ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests)
    set_tests_properties(packaging.python PROPERTIES LABELS "slow;packaging")
endif()
