stowage_test_program(live_snapshots test_snapshots.c)
target_link_libraries(live_snapshots PRIVATE test_support_mpi)
stowage_test(live.snapshots RANKS 3 COMMAND live_snapshots)
