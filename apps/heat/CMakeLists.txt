add_executable(stowage-heat heat.c devices.c flags.c kernel_cuda.c progress.c stencil.c)
target_link_libraries(stowage-heat PRIVATE apps_common)
install(TARGETS stowage-heat)

if(OPENCL_INCLUDE_DIR)
    target_sources(stowage-heat PRIVATE kernel_opencl.c)
    target_include_directories(stowage-heat SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
    target_compile_definitions(stowage-heat PRIVATE HEAT_HAVE_OPENCL)
endif()

# The kernels' text, as initialisers of C strings.
foreach(kernel diffuse.cl diffuse.ptx)
    file(READ ${kernel} digits HEX)
    string(REGEX REPLACE ".." "0x\\0," bytes ${digits})
    file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${kernel}.inc CONTENT "${bytes}0\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel})
endforeach()
target_include_directories(stowage-heat PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
