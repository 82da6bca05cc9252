if(NOT STOWAGE_APPS)
    return()
endif()

foreach(topic heat heat_local heat_messages mg minimal adopt loader deposit bench install)
    stowage_pytest(apps.${topic} test_${topic}.py ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short
        STOW_TEST_CMAKE=${CMAKE_COMMAND} STOW_TEST_CC=${CMAKE_C_COMPILER})
endforeach()

# apps.bench runs every rival that was built in.
get_target_property(rivals stowage-bench COMPILE_DEFINITIONS)
foreach(rival hdf5 petsc ga fftw)
    string(TOUPPER HAVE_${rival} definition)
    if(STOWAGE_RIVALS AND NOT definition IN_LIST rivals)
        stowage_absent_test(apps.bench.${rival} "this rival was not found; ./dev bench installs it")
    endif()
endforeach()

# pkg-config gives no run path: a site's module puts its MPI and HDF5 on the library path.
if(CMAKE_INSTALL_RPATH)
    string(JOIN : library_path ${CMAKE_INSTALL_RPATH} $ENV{LD_LIBRARY_PATH})
    set_property(TEST apps.install APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${library_path})
endif()

foreach(backend ${STOWAGE_TEST_BACKENDS})
    string(TOUPPER ${backend} name)
    stowage_pytest(apps.heat_devices.${backend} test_heat_devices.py ENV
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short ${STOWAGE_ON_${name}})
endforeach()

find_program(PTXAS ptxas HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(PTXAS)
    stowage_test(apps.heat_ptx COMMAND ${PTXAS} --warning-as-error --gpu-name sm_75
        --output-file diffuse.cubin ${PROJECT_SOURCE_DIR}/apps/heat/diffuse.ptx)
else()
    stowage_absent_test(apps.heat_ptx "there is no CUDA toolkit")
endif()

# Built here too, so that it is warned about and linted like the rest.
add_executable(apps_consumer consumer/consumer.c)
target_link_libraries(apps_consumer PRIVATE Stowage::stowage)
