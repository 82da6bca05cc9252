cmake_minimum_required(VERSION 3.16)

file(STRINGS include/stowage/version.h version_lines REGEX "define STOW_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version_lines}")
list(JOIN version . version)
project(Stowage VERSION ${version} LANGUAGES C
        DESCRIPTION "Distributed N-dimensional arrays for MPI programs")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(STOWAGE_MPI "Build the parts that need MPI and HDF5" ON)
option(STOWAGE_APPS "Build the programs and examples" ${is_top_level})
option(STOWAGE_TESTS "Build the tests, which need cmocka, NumPy and h5py" OFF)
option(STOWAGE_WERROR "Treat warnings as errors" OFF)
option(STOWAGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STOWAGE_FUZZ "Build the fuzz targets for libFuzzer, with Clang" OFF)
set(STOWAGE_SAMPLES "" CACHE PATH "A folder whose samples/ holds HDF5 files for the tests to read")

if(is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)
if(STOWAGE_MPI AND STOWAGE_APPS)
    add_subdirectory(apps)
endif()
if(STOWAGE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
