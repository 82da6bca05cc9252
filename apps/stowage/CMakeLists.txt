# A folder uses only those before it in this list.
set(folders base output arguments cells drawing export sharing hosts doctor commands)
list(TRANSFORM folders APPEND /*.c)
file(GLOB sources CONFIGURE_DEPENDS ${folders})

add_library(command_parts STATIC ${sources})
target_include_directories(command_parts PUBLIC .)
target_link_libraries(command_parts PUBLIC apps_common PRIVATE PNG::PNG apps_json apps_utf8proc m)

# The target `stowage` is the library.
add_executable(stowage-command main.c)
set_target_properties(stowage-command PROPERTIES OUTPUT_NAME stowage)
target_link_libraries(stowage-command PRIVATE command_parts)
install(TARGETS stowage-command)
