# limits_test(TOPIC RANKS)
function(limits_test topic ranks)
    stowage_test_program(limits_${topic} test_${topic}.c)
    target_link_libraries(limits_${topic} PRIVATE test_support_mpi ${CMAKE_DL_LIBS})
    stowage_test(limits.${topic} RANKS ${ranks} TIMEOUT 60 COMMAND limits_${topic})
endfunction()

limits_test(cgroup 4)
limits_test(networks 3)
limits_test(suspended 2)
# Sanitizers and emulators have mappings of their own, which these limits would break.
if(NOT STOWAGE_SANITIZE_FLAG AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    limits_test(rlimits 2)
endif()
