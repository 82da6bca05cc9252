add_executable(stowage-heat heat.c flags.c progress.c stencil.c)
target_link_libraries(stowage-heat PRIVATE apps_common)
install(TARGETS stowage-heat)
