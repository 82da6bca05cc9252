add_executable(stowage-heat heat.c flags.c progress.c stencil.c)
target_link_libraries(stowage-heat PRIVATE Stowage::stowage)
install(TARGETS stowage-heat)
