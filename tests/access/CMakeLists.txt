stowage_support_library(access_support elements.c operations.c boards.c)
target_link_libraries(access_support PUBLIC test_support_mpi)

# The value of OMPI_MCA_osc that the library's message must name, and that the tests then run with.
set(cure ^ucx)

# access_test(TOPIC RANKS_ON_ONE_HOST RANKS_ON_THREE_HOSTS [VAR=value...])
function(access_test topic ranks spread_ranks)
    stowage_test_program(access_${topic} test_${topic}.c)
    target_link_libraries(access_${topic} PRIVATE access_support)
    set(how ENV STOW_TEST_OSC=${cure} ${ARGN} COMMAND access_${topic})
    stowage_test(access.${topic} RANKS ${ranks} ${how})
    stowage_test(access.${topic}.hosts RANKS ${spread_ranks} HOSTS 3 ${how})
endfunction()

access_test(model 6 5)
access_test(contention 8 8)
access_test(ordering 4 4)
access_test(shelf 4 4)
access_test(publishing 4 4)
access_test(progress 4 4)
access_test(refusals 4 4 ${STOWAGE_ON_CUDA})
access_test(outside_mpi 2 3)
access_test(windows 4 4)
target_compile_definitions(access_windows PRIVATE CURE="${cure}")
stowage_test(access.windows.no_rma RANKS 4 HOSTS 3 ENV STOW_TEST_OSC=sm COMMAND access_windows stock)
stowage_test(access.windows.stock RANKS 4 HOSTS 3 ENV STOW_TEST_OSC= COMMAND access_windows stock)

foreach(topic atomics transit)
    stowage_test_program(access_${topic} test_${topic}.c)
    target_link_libraries(access_${topic} PRIVATE access_support)
    stowage_test(access.${topic} RANKS 4 TIMEOUT 60 COMMAND access_${topic})
endforeach()

# Open MPI's usual component on InfiniBand, here over the loopback device.
get_filename_component(mpi_programs "${MPIEXEC_EXECUTABLE}" DIRECTORY)
execute_process(COMMAND ${mpi_programs}/ompi_info --parsable OUTPUT_VARIABLE components ERROR_QUIET)
if(components MATCHES "mca:osc:ucx:" AND components MATCHES "ompi:version:full:4"
   AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    stowage_test(access.atomics.ucx RANKS 4 TIMEOUT 60 COMMAND env OMPI_MCA_pml=ucx
        OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any UCX_NET_DEVICES=lo
        OMPI_MCA_osc=sm,ucx $<TARGET_FILE:access_atomics>)
endif()
