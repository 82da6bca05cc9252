stowage_test_program(channel_streams test_streams.c)
target_link_libraries(channel_streams PRIVATE test_support Threads::Threads)
stowage_test(channel.processes COMMAND channel_streams processes_*)
stowage_test(channel.threads COMMAND channel_streams threads_*)
