stowage_test_program(channel_streams test_streams.c)
target_link_libraries(channel_streams PRIVATE test_support Threads::Threads)
stowage_test(channel.processes COMMAND channel_streams processes_*)
stowage_test(channel.threads COMMAND channel_streams threads_*)

stowage_support_library(channel_fixture actor.c fixture.c)
target_link_libraries(channel_fixture PUBLIC shm_fixture)

foreach(topic model ends kills every_call waits packs misuse)
    stowage_test_program(channel_${topic} test_${topic}.c)
    target_link_libraries(channel_${topic} PRIVATE channel_fixture)
    stowage_test(channel.${topic} COMMAND channel_${topic})
endforeach()
stowage_test(channel.waits.old_kernel COMMAND channel_waits without-futex_waitv)
