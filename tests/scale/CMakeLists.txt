# These tests judge counts only. Four of them also print times, for `./dev scale`.
foreach(topic writers endurance large counts)
    stowage_test_program(scale_${topic} test_${topic}.c)
    target_link_libraries(scale_${topic} PRIVATE shelf_fixture)
endforeach()
stowage_test(scale.writers RANKS 12 COMMAND scale_writers)
stowage_test(scale.writers.hosts RANKS 6 HOSTS 3 COMMAND scale_writers)
# glibc counts the freed blocks in a thread's cache as in use, and that fills for thousands of commits.
stowage_test(scale.endurance RANKS 2 TIMEOUT 1200 ENV GLIBC_TUNABLES=glibc.malloc.tcache_count=0
    COMMAND scale_endurance)
# Its ranks meet half a million times, and beside other work each meeting can cost a time slice.
set_tests_properties(scale.endurance PROPERTIES RUN_SERIAL ON)
stowage_test(scale.large RANKS 2 TIMEOUT 3600 COMMAND scale_large)
stowage_test(scale.counts TIMEOUT 1200 COMMAND scale_counts --alone)
set_tests_properties(scale.counts PROPERTIES LABELS slow)

# No public call plans for a job that does not exist.
foreach(topic plans local_commit shelf_commit)
    add_executable(scale_${topic} test_${topic}.c)
    target_include_directories(scale_${topic} PRIVATE
        ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(scale_${topic} PRIVATE Stowage::stowage_static PkgConfig::CMOCKA)
    stowage_test(scale.${topic} COMMAND scale_${topic})
endforeach()

stowage_test_program(scale_profiled profiled.c)
# To make one rank late, it answers an update in two halves with a whole one.
stowage_pytest(scale.profile test_profile.py ENV STOW_CHECKS=0 PYTHONPATH=${PROJECT_SOURCE_DIR}/tests)

# The property tests on a larger job. Each case takes seconds when the ranks share a few cores.
foreach(program array_tiles array_ghosts array_add array_derived array_ragged array_copy array_shelf
                array_placement array_arithmetic access_model shelf_async_layouts shelf_model)
    stowage_test(scale.wide.${program} RANKS 64 HOSTS 8 TIMEOUT 3600
        ENV STOW_TEST_CASES=24 STOW_TEST_ONE_CREW=1 STOW_TEST_OSC=^ucx COMMAND ${program})
    set_tests_properties(scale.wide.${program} PROPERTIES LABELS slow)
endforeach()
