add_executable(stowage-heat-fortran heat.f90 settings.f90 flags.f90 stencil.f90)
target_link_libraries(stowage-heat-fortran PRIVATE Stowage::fortran Stowage::stowage)
install(TARGETS stowage-heat-fortran)
