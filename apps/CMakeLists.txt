# Programs use the public headers only.
file(RELATIVE_PATH libdir_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH "$ORIGIN/${libdir_from_bin}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_subdirectory(common)
add_subdirectory(stowage)
add_subdirectory(heat)
if(STOWAGE_HAS_FORTRAN AND MPI_Fortran_HAVE_F08_MODULE)
    add_subdirectory(heat_fortran)
endif()
add_subdirectory(mg)
add_subdirectory(examples)
add_subdirectory(bench)
