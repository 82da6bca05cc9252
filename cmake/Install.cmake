# The libraries, the headers, and the files that find_package and pkg-config read.
include(CMakePackageConfigHelpers)

# In C++, mpi.h would also bring in the bindings that MPI-3 dropped, which need another library.
if(STOWAGE_MPI)
    set(definitions -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
    target_compile_definitions(stowage INTERFACE ${definitions})
    target_compile_definitions(stowage_static INTERFACE ${definitions})
    list(JOIN definitions " " pc_definitions)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Stowage)
install(TARGETS stowage stowage_static EXPORT StowageTargets)
install(DIRECTORY include/stowage TYPE INCLUDE)
install(EXPORT StowageTargets NAMESPACE Stowage:: DESTINATION ${package_dir})
configure_package_config_file(cmake/StowageConfig.cmake.in StowageConfig.cmake
    INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(StowageConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/StowageConfig.cmake
              ${PROJECT_BINARY_DIR}/StowageConfigVersion.cmake DESTINATION ${package_dir})

# The flags name the very MPI and HDF5 of this build: a site's modules often have no .pc files.
set(pc_includes ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM pc_includes PREPEND -I)
list(JOIN pc_includes " " pc_includes)
list(JOIN MPI_C_LIBRARIES " " pc_mpi)
set(pc_private ${HDF5_C_LIBRARIES} ${HWLOC_LIBRARY} pthread ${CMAKE_DL_LIBS} m)
list(TRANSFORM pc_private PREPEND -l REGEX "^[^-/]")
list(JOIN pc_private " " pc_private)
# Paths relative to the file itself let the tree be installed under any prefix, and moved.
file(RELATIVE_PATH pc_includedir
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/stowage.pc.in stowage.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/stowage.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
