find_package(PNG 1.6 QUIET)
if(NOT PNG_FOUND)
    message(FATAL_ERROR "The stowage command needs libpng 1.6: install it, or set STOWAGE_APPS=OFF")
endif()

add_library(command_parts STATIC
    command.c allocate.c say.c text.c json.c progress.c outfile.c stopping.c place.c segments.c
    item.c element.c selection.c slabs.c statistics.c comparison.c showing.c live.c
    picture.c colours.c draw_terminal.c draw_png.c
    export_npy.c export_xdmf.c xdmf_grids.c hosts.c hosts_json.c draw_hosts.c
    cmd_ask.c cmd_diff.c cmd_export.c cmd_import.c cmd_ls.c cmd_pin.c cmd_prune.c cmd_rm.c
    cmd_shm.c cmd_show.c cmd_topo.c cmd_verify.c cmd_watch.c
    cmd_doctor.c doctor/launcher.c doctor/supervise.c doctor/exam.c doctor/finding.c
    doctor/scratch.c doctor/check_mpi.c doctor/check_memory.c doctor/check_placement.c
    doctor/check_directory.c doctor/check_speed.c doctor/check_transports.c doctor/trial.c)
target_include_directories(command_parts PRIVATE .)
target_link_libraries(command_parts PUBLIC apps_common PRIVATE PNG::PNG m)

# The target `stowage` is the library.
add_executable(stowage-command main.c)
set_target_properties(stowage-command PROPERTIES OUTPUT_NAME stowage)
target_link_libraries(stowage-command PRIVATE command_parts)
install(TARGETS stowage-command)
