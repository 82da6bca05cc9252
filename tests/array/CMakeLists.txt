function(array_program name source)
    stowage_test_program(array_${name} ${source})
    target_link_libraries(array_${name} PRIVATE test_support_mpi)
endfunction()

# array_test(TOPIC RANKS_ON_ONE_HOST [RANKS_ON_THREE_HOSTS])
function(array_test topic ranks)
    array_program(${topic} test_${topic}.c)
    stowage_test(array.${topic} RANKS ${ranks} COMMAND array_${topic})
    if(ARGN)
        stowage_test(array.${topic}.hosts RANKS ${ARGN} HOSTS 3 COMMAND array_${topic})
    endif()
endfunction()

array_test(tiles 8 7)
array_test(ghosts 8 7)
array_test(boundaries 4)
array_test(add 8 7)
array_test(derived 8 7)
array_test(placement 8 7)
array_test(memory 4 4)
array_test(ragged 7 7)
array_test(copy 8 7)
array_test(shelf 7 7)
array_test(traffic 6 6)
array_test(refusals 4 4)
array_test(option_refusals 4)
array_test(arithmetic_refusals 4)
array_test(lifetime 4)
array_test(outside_mpi 2)

array_program(threads test_threads.c)
target_link_libraries(array_threads PRIVATE Threads::Threads)
stowage_test(array.threads COMMAND array_threads)
stowage_test(array.threads.cuda ENV ${STOWAGE_ON_CUDA} CUDA_VISIBLE_DEVICES=0
    COMMAND array_threads devices)

array_program(reducer reducer.c)
stowage_pytest(array.reduce test_reduce.py ENV STOW_TEST_DRIVER=$<TARGET_FILE:array_reducer>)

array_program(arithmetic test_arithmetic.c)
stowage_test(array.arithmetic RANKS 5 ENV OMPI_MCA_osc=^ucx COMMAND array_arithmetic)
stowage_test(array.arithmetic.portable RANKS 1 ENV STOW_ISA=portable COMMAND array_arithmetic)
stowage_test(array.arithmetic.hosts RANKS 3 HOSTS 2 ENV STOW_TEST_OSC=^ucx COMMAND array_arithmetic)

array_program(calculator calculator.c)
stowage_pytest(array.arithmetic_values test_arithmetic_values.py ENV
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests STOW_TEST_DRIVER=$<TARGET_FILE:array_calculator>)

array_program(full_shm test_full_shm.c)
stowage_test(array.full_shm RANKS 4 HOSTS 2 ENV CLUSTER_SHM=48m COMMAND array_full_shm)

array_program(huge test_huge.c)
stowage_test(array.huge RANKS 4 HOSTS 2 TIMEOUT 1800 ENV CLUSTER_SHM=4g COMMAND array_huge)
