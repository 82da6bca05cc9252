add_executable(stowage-mg mg.c cycle.c kernels.c source.c)
target_link_libraries(stowage-mg PRIVATE Stowage::stowage m)
install(TARGETS stowage-mg)
