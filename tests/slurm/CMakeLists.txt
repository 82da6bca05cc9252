if(NOT STOWAGE_APPS)
    return()
endif()

# slurm_test(TOPIC LABELS [COMMAND what runs pytest])
function(slurm_test topic labels)
    stowage_pytest(slurm.${topic} test_${topic}.py TIMEOUT 900
        ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short
            STOW_TEST_CMAKE=${CMAKE_COMMAND} ${ARGN})
    set_tests_properties(slurm.${topic} PROPERTIES LABELS "${labels}")
endfunction()

# Each of these has a Slurm of its own, so that they can run side by side.
set(with_slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_slurm)
foreach(topic stuck deadline time_limit)
    slurm_test(${topic} "slurm;slow" ${with_slurm})
endforeach()
foreach(topic signals preemption deaths wrapper scripts)
    slurm_test(${topic} slurm ${with_slurm})
endforeach()
slurm_test(cut_short "slurm;slow;long" ${with_slurm})
slurm_test(hosts "slurm;slow;long" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_slurm --nodes 5)
slurm_test(local "slurm;slow" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_slurm --nodes 4)
foreach(topic outside rules)
    slurm_test(${topic} slurm)
endforeach()
