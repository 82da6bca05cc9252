add_executable(stowage-minimal minimal.c)
target_link_libraries(stowage-minimal PRIVATE Stowage::stowage)

add_executable(stowage-adopt-before adopt_before.c)
target_link_libraries(stowage-adopt-before PRIVATE MPI::MPI_C)

add_executable(stowage-adopt-after adopt_after.c)
target_link_libraries(stowage-adopt-after PRIVATE Stowage::stowage)

add_executable(stowage-loader loader.c)
target_link_libraries(stowage-loader PRIVATE Stowage::stowage)

add_executable(stowage-deposit deposit.c)
target_link_libraries(stowage-deposit PRIVATE apps_common)
