stowage_support_library(pointers_fixture fixture.c)
target_link_libraries(pointers_fixture PUBLIC test_support_mpi Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(pointers_fixture cuda_stand_in)
foreach(topic local arrays shelf loading reuse)
    stowage_test_program(device_pointers_${topic} test_${topic}.c)
    target_link_libraries(device_pointers_${topic} PRIVATE pointers_fixture)
endforeach()

set(how TIMEOUT 120 ENV ${STOWAGE_ON_CUDA} COMMAND)
stowage_test(device_pointers.local ${how} device_pointers_local)
stowage_test(device_pointers.loading ${how} device_pointers_loading)
stowage_test(device_pointers.arrays RANKS 2 ${how} device_pointers_arrays)
stowage_test(device_pointers.arrays.hosts RANKS 2 HOSTS 2 TIMEOUT 120
    ENV ${STOWAGE_ON_CUDA} STOW_TEST_OSC=^ucx COMMAND device_pointers_arrays)
stowage_test(device_pointers.shelf RANKS 3 ${how} device_pointers_shelf)

# The stand-in has no managed memory, and never uses an address twice.
add_library(pointers_told_driver SHARED told_driver.c)
set_target_properties(pointers_told_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/told)
target_link_libraries(device_pointers_reuse PRIVATE pointers_told_driver)
stowage_test(device_pointers.reuse TIMEOUT 120 COMMAND device_pointers_reuse)
