# Decides whether the Fortran module is built, and sets STOWAGE_HAS_FORTRAN.
set(STOWAGE_FORTRAN AUTO CACHE STRING "Build the Fortran module: ON, OFF or AUTO")
set_property(CACHE STOWAGE_FORTRAN PROPERTY STRINGS AUTO ON OFF)
set(STOWAGE_INSTALL_MODULEDIR ${CMAKE_INSTALL_LIBDIR}/fortran/stowage
    CACHE STRING "Where stowage.mod is installed, relative to the prefix")
set(STOWAGE_HAS_FORTRAN OFF)

string(TOUPPER "${STOWAGE_FORTRAN}" fortran_wish)
get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(NOT fortran_wish)
    return()
elseif(fortran_wish STREQUAL "AUTO" AND
       (SKBUILD OR NOT STOWAGE_MPI OR NOT (is_top_level OR Fortran IN_LIST languages)))
    return()
endif()

macro(go_without_fortran reason)
    if(NOT fortran_wish STREQUAL "AUTO")
        message(FATAL_ERROR "STOWAGE_FORTRAN is on, but ${reason}")
    endif()
    message(STATUS "There will be no Fortran module: ${reason}")
endmacro()

if(NOT STOWAGE_MPI)
    go_without_fortran("STOWAGE_MPI is off")
endif()

include(CheckLanguage)
check_language(Fortran)
if(NOT CMAKE_Fortran_COMPILER)
    unset(CMAKE_Fortran_COMPILER CACHE) # so as to look again next time
    go_without_fortran("no Fortran compiler was found")
    return()
endif()
enable_language(Fortran)

# A search of its own might find another MPI than the one that the C library uses.
if(NOT MPI_Fortran_COMPILER AND MPI_C_COMPILER MATCHES "^(.*)/mpicc([^/]*)$")
    find_program(MPI_Fortran_COMPILER NAMES mpifort${CMAKE_MATCH_2} mpif90${CMAKE_MATCH_2}
                 PATHS ${CMAKE_MATCH_1} NO_DEFAULT_PATH)
    if(NOT MPI_Fortran_COMPILER)
        go_without_fortran("there is no mpifort beside ${MPI_C_COMPILER}")
        return()
    endif()
endif()
find_package(MPI QUIET COMPONENTS Fortran)
if(NOT MPI_Fortran_FOUND)
    go_without_fortran("MPI has no Fortran interface that works with ${CMAKE_Fortran_COMPILER}")
    return()
endif()
set(STOWAGE_HAS_FORTRAN ON)
