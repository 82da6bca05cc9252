# The wrapper lies beside the programs, as one file, in the build tree as after installing.
file(READ stowage-run wrapper)
file(GLOB parts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS run/*.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS stowage-run ${parts})
foreach(part ${parts})
    file(READ ${part} text)
    string(REPLACE "source \"\${BASH_SOURCE%/*}/${part}\"\n" "\n${text}" wrapper "${wrapper}")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/stowage-run "${wrapper}")
file(COPY ${CMAKE_CURRENT_BINARY_DIR}/stowage-run DESTINATION ${PROJECT_BINARY_DIR}/bin
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
        WORLD_EXECUTE)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/stowage-run TYPE BIN)
install(FILES heat.sbatch gpu.sbatch scaling.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/stowage/slurm)
