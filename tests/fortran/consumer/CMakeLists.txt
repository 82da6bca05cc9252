# An outside project in Fortran alone, which test_installed.py builds against the installed library.
cmake_minimum_required(VERSION 3.16)
project(Solver LANGUAGES Fortran)

find_package(Stowage 1 REQUIRED COMPONENTS Fortran)

add_executable(solver solver.f90)
target_link_libraries(solver PRIVATE Stowage::fortran)
