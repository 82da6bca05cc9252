# The wrapper lies beside the programs, in the build tree as after installing.
configure_file(stowage-run ${PROJECT_BINARY_DIR}/bin/stowage-run COPYONLY)
install(PROGRAMS stowage-run TYPE BIN)
install(FILES heat.sbatch gpu.sbatch scaling.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/stowage/slurm)
