if(NOT STOWAGE_HAS_FORTRAN)
    return()
endif()

include(Generate.cmake)
set(parts constants structs status handles team box view splay axis spec array checks wrap local ragged
    copy arithmetic reduce reduction devices tiles access lists elements tasks shelf declare commit
    attributes import job)
list(TRANSFORM parts REPLACE ".+" "parts/\\0.f90.in")
generate_module(stowage.f90.in stowage.f90 ${parts})

add_library(stowage_fortran SHARED ${CMAKE_CURRENT_BINARY_DIR}/stowage.f90 glue.c)
add_library(Stowage::fortran ALIAS stowage_fortran)
set(module_dir ${CMAKE_CURRENT_BINARY_DIR}/modules)
set_target_properties(stowage_fortran PROPERTIES
    EXPORT_NAME fortran VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    Fortran_MODULE_DIRECTORY ${module_dir} C_VISIBILITY_PRESET hidden
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(stowage_fortran PRIVATE ../.. INTERFACE
    $<BUILD_INTERFACE:${module_dir}> $<INSTALL_INTERFACE:${STOWAGE_INSTALL_MODULEDIR}>)
target_link_libraries(stowage_fortran PRIVATE stowage PUBLIC MPI::MPI_Fortran)
# The procedures only pass their arguments on, so more would buy nothing but a long build.
target_compile_options(stowage_fortran PRIVATE $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Og>)

install(TARGETS stowage_fortran EXPORT StowageFortranTargets)
install(FILES ${module_dir}/stowage.mod DESTINATION ${STOWAGE_INSTALL_MODULEDIR})
