# An outside project that has no C in it.
cmake_minimum_required(VERSION 3.16)
project(CppConsumer LANGUAGES CXX)

find_package(Stowage 0.1 REQUIRED)

configure_file(../consumer.c consumer.cpp COPYONLY)
add_executable(from_cpp consumer.cpp)
target_link_libraries(from_cpp PRIVATE Stowage::stowage)
