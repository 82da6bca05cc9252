find_package(Threads REQUIRED)
stowage_test_program(faults_puppet calls.c puppet.c saboteur.c simulation.c)
target_link_libraries(faults_puppet PRIVATE test_support Threads::Threads)

# faults_test(TOPIC [TIMEOUT seconds] [COMMAND what runs pytest])
function(faults_test topic)
    stowage_pytest(faults.${topic} test_${topic}.py
        ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests PYTEST_ADDOPTS=--tb=short ${ARGN})
endfunction()

# The longest sweeps are split, so that they can run side by side.
foreach(way foreground background)
    stowage_pytest(faults.every_call.${way} test_every_call.py
        ENV PYTHONPATH=${PROJECT_SOURCE_DIR}/tests "PYTEST_ADDOPTS=--tb=short -k ${way}")
endforeach()
faults_test(restart)
faults_test(ranks)
faults_test(file_systems)
faults_test(mounts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_mounts)
faults_test(room COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with_mounts)
faults_test(local)
faults_test(writers)
faults_test(readers)
faults_test(kill TIMEOUT 1200) # STOW_TEST_CASES=200 takes minutes
