stowage_test_program(job_advice main.c clock.c fixture.c test_coupled.c test_deadline.c
    test_intervals.c test_refusals.c test_requests.c test_room.c test_signals.c test_tiers.c
    test_votes.c)
target_link_libraries(job_advice PRIVATE test_support_mpi ${CMAKE_DL_LIBS})
stowage_test(job.advice.alone COMMAND job_advice --alone)
stowage_test(job.advice.one RANKS 1 COMMAND job_advice)
stowage_test(job.advice RANKS 3 COMMAND job_advice)
stowage_test(job.advice.hosts RANKS 3 HOSTS 2 COMMAND job_advice)

stowage_test_program(job_choice test_choice.c ${PROJECT_SOURCE_DIR}/src/job/intervals.c)
target_include_directories(job_choice PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(job_choice PRIVATE test_support)
stowage_test(job.choice COMMAND job_choice)

if(NOT STOWAGE_APPS)
    return()
endif()

stowage_test_program(job_puppet puppet.c clock.c)
target_link_libraries(job_puppet PRIVATE ${CMAKE_DL_LIBS})
stowage_test_program(job_endings endings.c)
add_library(job_early_signal MODULE early_signal.c)
set_target_properties(job_early_signal PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

set(tests ${PROJECT_SOURCE_DIR}/tests)
foreach(topic command endings heat)
    stowage_pytest(job.${topic} test_${topic}.py ENV
        PYTHONPATH=${tests}:${tests}/command:${tests}/apps PYTEST_ADDOPTS=--tb=short)
endforeach()
