# A folder uses only those before it in this list.
set(folders base output arguments cells drawing export sources sharing hosts doctor commands)
list(TRANSFORM folders APPEND /*.c)
file(GLOB sources CONFIGURE_DEPENDS ${folders})

add_library(command_parts STATIC ${sources})
target_include_directories(command_parts PUBLIC .)
target_link_libraries(command_parts PUBLIC apps_common
    PRIVATE PNG::PNG apps_json apps_utf8proc ${CMAKE_DL_LIBS} m)

# These are loaded by their sonames, and not linked: see sources/libraries.h.
foreach(library NETCDF LIBZIP)
    get_filename_component(path ${${library}_LIBRARY} REALPATH)
    string(REGEX REPLACE "(\\.so\\.[0-9]+)\\.[0-9.]*$" "\\1" path ${path})
    set_property(SOURCE sources/libraries.c APPEND PROPERTY
        COMPILE_DEFINITIONS ${library}_PATH="${path}")
    target_include_directories(command_parts SYSTEM PRIVATE ${${library}_INCLUDE_DIR})
endforeach()

# The target `stowage` is the library.
add_executable(stowage-command main.c)
set_target_properties(stowage-command PROPERTIES OUTPUT_NAME stowage)
target_link_libraries(stowage-command PRIVATE command_parts)
install(TARGETS stowage-command)
