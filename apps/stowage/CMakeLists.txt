# A folder uses only those before it in this list.
set(folders base output arguments cells drawing export sources sharing hosts doctor commands)
list(TRANSFORM folders APPEND /*.c)
file(GLOB sources CONFIGURE_DEPENDS ${folders})

add_library(command_parts STATIC ${sources})
target_include_directories(command_parts PUBLIC .)
target_link_libraries(command_parts PUBLIC apps_common
    PRIVATE PNG::PNG apps_json apps_utf8proc apps_zip ${CMAKE_DL_LIBS} m)

# libnetcdf is not linked: see sources/libnetcdf.h.
get_filename_component(netcdf_path ${NETCDF_LIBRARY} REALPATH)
string(REGEX REPLACE "(\\.so\\.[0-9]+)\\..*" "\\1" netcdf_path ${netcdf_path})
set_source_files_properties(sources/libnetcdf.c PROPERTIES
    COMPILE_DEFINITIONS NETCDF_PATH="${netcdf_path}")
target_include_directories(command_parts SYSTEM PRIVATE ${NETCDF_INCLUDE_DIR})

# The target `stowage` is the library.
add_executable(stowage-command main.c)
set_target_properties(stowage-command PROPERTIES OUTPUT_NAME stowage)
target_link_libraries(stowage-command PRIVATE command_parts)
install(TARGETS stowage-command)
