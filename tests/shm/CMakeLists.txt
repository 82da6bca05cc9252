find_package(Threads REQUIRED)
stowage_support_library(shm_fixture fixture.c pack_model.c puppet.c)
target_link_libraries(shm_fixture PUBLIC test_support Threads::Threads)

# shm_test(TOPIC [what runs it])
function(shm_test topic)
    stowage_test_program(shm_${topic} test_${topic}.c)
    target_link_libraries(shm_${topic} PRIVATE shm_fixture)
    stowage_test(shm.${topic}
        COMMAND ${ARGN} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:shm_${topic}>)
endfunction()

foreach(topic names lifetimes cleaning forks races kills limits damage named named_access packs merge)
    shm_test(${topic})
endforeach()
shm_test(full ${PROJECT_SOURCE_DIR}/tests/faults/with_mounts)
