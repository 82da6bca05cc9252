include(Harness.cmake)

add_subdirectory(support)
add_subdirectory(core)
if(STOWAGE_MPI)
    add_subdirectory(array)
    add_subdirectory(shelf)
    add_subdirectory(apps)
endif()
