# An outside project, which test_install.py builds against the installed library.
cmake_minimum_required(VERSION 3.16)
project(Consumer LANGUAGES C)

find_package(Stowage 1.0 REQUIRED)

add_executable(with_shared consumer.c)
target_link_libraries(with_shared PRIVATE Stowage::stowage)

add_executable(with_static consumer.c)
target_link_libraries(with_static PRIVATE Stowage::stowage_static)
