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

# The Fortran target has a file of its own, which only projects with Fortran read.
if(STOWAGE_HAS_FORTRAN)
    install(EXPORT StowageFortranTargets NAMESPACE Stowage:: DESTINATION ${package_dir})
    set(pc_fortran_includes ${MPI_Fortran_INCLUDE_DIRS})
    list(TRANSFORM pc_fortran_includes PREPEND -I)
    list(JOIN pc_fortran_includes " " pc_fortran_includes)
    list(JOIN MPI_Fortran_LIBRARIES " " pc_fortran_mpi)
    get_filename_component(pc_moduledir ${STOWAGE_INSTALL_MODULEDIR}
        ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH pc_moduledir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${pc_moduledir})
    configure_file(cmake/stowage-fortran.pc.in stowage-fortran.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/stowage-fortran.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
