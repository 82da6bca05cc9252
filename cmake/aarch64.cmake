# A toolchain file for 64-bit Arm, with Debian's cross compiler. CMAKE_FIND_ROOT_PATH names a tree
# that holds the target's libraries; the tests run in it under qemu-user. See docs/stacks.md.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

if(CMAKE_FIND_ROOT_PATH)
    list(GET CMAKE_FIND_ROOT_PATH 0 target_root)
    set(target_libraries ${target_root}/usr/lib/aarch64-linux-gnu)
    set(ENV{PKG_CONFIG_LIBDIR} ${target_libraries}/pkgconfig)
    set(ENV{PKG_CONFIG_SYSROOT_DIR} ${target_root})
    # For what the libraries need in turn, and for hwloc's header that differs between processors.
    set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${target_libraries})
    set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${target_root}/usr/include/aarch64-linux-gnu)
    set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${target_root})
endif()
