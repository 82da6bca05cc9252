add_executable(stowage-minimal minimal.c)
target_link_libraries(stowage-minimal PRIVATE Stowage::stowage)
