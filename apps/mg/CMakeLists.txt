add_executable(stowage-mg mg.c cycle.c kernels.c source.c)
target_link_libraries(stowage-mg PRIVATE apps_common m)
install(TARGETS stowage-mg)
