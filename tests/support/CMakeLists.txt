# stowage_support_library(NAME SOURCE...)
function(stowage_support_library name)
    add_library(${name} STATIC ${ARGN})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PUBLIC Stowage::stowage PkgConfig::CMOCKA m)
endfunction()

stowage_support_library(test_support cells.c check.c derived.c generate.c numbers.c peer.c
    property.c random.c shm_directory.c)

if(STOWAGE_MPI)
    stowage_support_library(test_support_mpi arrays.c boundaries.c crew.c scratch.c wrapped.c)
    target_link_libraries(test_support_mpi PUBLIC test_support)
endif()
