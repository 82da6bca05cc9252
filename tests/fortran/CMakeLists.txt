if(NOT STOWAGE_HAS_FORTRAN OR NOT MPI_Fortran_HAVE_F08_MODULE)
    return()
endif()

generate_module(types.f90.in types.f90 every_type.f90.in)
add_executable(fortran_calls main.f90 checks.f90 arrays.f90 ghosts.f90 copies.f90 access.f90
    shelves.f90 refusals.f90 ${CMAKE_CURRENT_BINARY_DIR}/types.f90)
target_link_libraries(fortran_calls PRIVATE Stowage::fortran)
target_compile_options(fortran_calls PRIVATE $<${in_gfortran}:-Wno-compare-reals>)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/types.f90 PROPERTIES COMPILE_OPTIONS -O0)

add_executable(fortran_devices checks.f90 devices/main.f90 devices/own.f90 devices/own.c
    devices/work.f90 devices/made.f90 devices/wrapped.f90 devices/mistakes.f90)
set_target_properties(fortran_devices PROPERTIES Fortran_MODULE_DIRECTORY devices)
target_include_directories(fortran_devices PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fortran_devices PRIVATE Stowage::fortran Stowage::stowage)
target_compile_options(fortran_devices PRIVATE $<${in_gfortran}:-Wno-compare-reals>)

add_executable(fortran_steps checks.f90 steps.f90)
set_target_properties(fortran_steps PROPERTIES Fortran_MODULE_DIRECTORY steps)
target_link_libraries(fortran_steps PRIVATE Stowage::fortran)
target_compile_options(fortran_steps PRIVATE $<${in_gfortran}:-Wno-compare-reals>)
stowage_test(fortran.steps COMMAND fortran_steps)

set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/tests:${PROJECT_SOURCE_DIR}/tests/apps
    PYTEST_ADDOPTS=--tb=short STOW_TEST_CMAKE=${CMAKE_COMMAND} STOW_TEST_CC=${CMAKE_C_COMPILER}
    STOW_TEST_FC=${CMAKE_Fortran_COMPILER} STOW_TEST_FC_ID=${CMAKE_Fortran_COMPILER_ID}
    STOW_TEST_MPICC=${MPI_C_COMPILER} STOW_TEST_MPIFC=${MPI_Fortran_COMPILER})
stowage_pytest(fortran.calls test_calls.py ENV ${environment})
foreach(backend ${STOWAGE_TEST_BACKENDS})
    string(TOUPPER ${backend} name)
    stowage_pytest(fortran.devices.${backend} test_devices.py
        ENV ${environment} ${STOWAGE_ON_${name}})
endforeach()
if(STOWAGE_APPS)
    stowage_pytest(fortran.heat test_heat.py ENV ${environment})
    stowage_pytest(fortran.installed test_installed.py ENV ${environment})
endif()
stowage_pytest(fortran.mirrors test_mirrors.py ENV ${environment})
