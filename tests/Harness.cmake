# How tests are built and run.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(STOWAGE_TESTBED ${CMAKE_CURRENT_LIST_DIR}/testbed)
set(STOWAGE_LAUNCH ${STOWAGE_TESTBED}/launch)

# The first python3 on the PATH is often not the one that the system's packages serve.
if(NOT STOWAGE_PYTHON)
    foreach(candidate python3 /usr/bin/python3)
        execute_process(COMMAND ${candidate} -c "import h5py, numpy, pytest"
                        RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        if(NOT failed)
            set(STOWAGE_PYTHON ${candidate} CACHE STRING "A Python with h5py, NumPy and pytest")
            break()
        endif()
    endforeach()
endif()
if(STOWAGE_MPI AND NOT STOWAGE_PYTHON)
    message(FATAL_ERROR "The tests need a Python with h5py, NumPy and pytest: set STOWAGE_PYTHON")
endif()

# The tests that ThreadSanitizer runs get the label `threads`, and this target builds them. It
# cannot follow threads that call MPI, whose own ordering it does not see.
add_custom_target(threaded_tests)
string(JOIN | STOWAGE_THREADED_TESTS channel.threads array.threads.* device.threads device_pointers.loading
    "shelf.(large|async(_[a-z]+)?(.alone|.hosts)?|finalized(.failing)?|model.*|export.alone|map.alone|packs.alone)")

# stowage_test_program(NAME SOURCE...)
function(stowage_test_program name)
    add_executable(${name} ${ARGN})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE Stowage::stowage PkgConfig::CMOCKA m)
endfunction()

# stowage_test(NAME [RANKS n [HOSTS h]] [TIMEOUT seconds] [ENV VAR=value...] COMMAND word...)
# The first word may name a target. Exit status 77 means skipped.
function(stowage_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "RANKS;HOSTS;TIMEOUT" "ENV;COMMAND")
    list(POP_FRONT test_COMMAND program)
    set(labels "")
    if(TARGET ${program})
        if(name MATCHES "^(${STOWAGE_THREADED_TESTS})$")
            add_dependencies(threaded_tests ${program})
            set(labels threads)
        endif()
        set(program ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
    endif()
    if(NOT test_HOSTS)
        set(test_HOSTS 1)
    endif()
    if(NOT test_TIMEOUT)
        set(test_TIMEOUT 240)
    endif()
    if(STOWAGE_SANITIZE_FLAG) # looking for leaks costs each rank a second
        math(EXPR test_TIMEOUT "4 * ${test_TIMEOUT}")
    endif()
    if(STOWAGE_SANITIZE AND STOW_BACKEND=opencl IN_LIST test_ENV) # PoCL leaks, as MPI does
        list(PREPEND test_ENV ASAN_OPTIONS=fast_unwind_on_malloc=0:intercept_tls_get_addr=0
            LSAN_OPTIONS=suppressions=${STOWAGE_TESTBED}/lsan.supp:print_suppressions=0)
    endif()
    if(test_RANKS)
        list(PREPEND program ${STOWAGE_LAUNCH} ${test_RANKS} ${test_HOSTS})
    endif()
    add_test(NAME ${name} COMMAND ${program} ${test_COMMAND})
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
    list(APPEND test_ENV
        "STOW_TEST_EMULATOR=${emulator}"
        STOW_TEST_LAUNCH=${STOWAGE_LAUNCH}
        STOW_TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}
        STOW_TEST_BUILD=${PROJECT_BINARY_DIR}
        STOW_TEST_SAMPLES=${STOWAGE_SAMPLES}
        STOW_TEST_SANITIZE=${STOWAGE_SANITIZE_FLAG}
        PYTHONDONTWRITEBYTECODE=1)
    set_tests_properties(${name} PROPERTIES
        TIMEOUT ${test_TIMEOUT} SKIP_RETURN_CODE 77 ENVIRONMENT "${test_ENV}" LABELS "${labels}")
endfunction()

# stowage_absent_test(NAME REASON) stands for tests that cannot be built, lest they vanish unseen.
function(stowage_absent_test name reason)
    stowage_test(${name} COMMAND sh -c "echo \"skipped: $0\" && exit 77" "${reason}")
endfunction()

# stowage_pytest(NAME FILE [more arguments of stowage_test])
function(stowage_pytest name file)
    if(NOT STOWAGE_PYTHON)
        stowage_absent_test(${name} "no Python has h5py, NumPy and pytest")
        return()
    endif()
    stowage_test(${name} ${ARGN} COMMAND ${STOWAGE_PYTHON} -m pytest -q -rs -p no:cacheprovider
        --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${name}.tmp ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endfunction()
