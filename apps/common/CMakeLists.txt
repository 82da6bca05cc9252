add_library(apps_common STATIC command_line.c words.c)
target_include_directories(apps_common PUBLIC .)
target_link_libraries(apps_common PUBLIC Stowage::stowage)
