# How everything in the project is compiled.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(in_c $<NOT:$<COMPILE_LANGUAGE:Fortran>>)
set(in_gfortran $<COMPILE_LANG_AND_ID:Fortran,GNU>)
set(in_c_or_gfortran $<OR:${in_c},${in_gfortran}>)

add_compile_definitions(_GNU_SOURCE)
if(STOWAGE_CHECKED_VIEWS)
    add_compile_definitions(STOW_CHECKED_VIEWS)
endif()
# A fused multiply-add rounds differently, and results must not depend on the CPU.
add_compile_options($<$<OR:${in_c},$<COMPILE_LANG_AND_ID:Fortran,GNU,LLVMFlang>>:-ffp-contract=off>)
add_compile_options("$<${in_c_or_gfortran}:-Wall;-Wextra;-Wpedantic>"
    "$<${in_c}:-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes;-Wvla>"
    "$<${in_gfortran}:-std=f2008;-fimplicit-none>")

# Intel's CPUs from Skylake to Cascade Lake decode a jump anew each time if it crosses 32 bytes.
include(CheckCCompilerFlag)
check_c_compiler_flag(-Wa,-mbranches-within-32B-boundaries STOWAGE_CAN_ALIGN_JUMPS)
if(STOWAGE_CAN_ALIGN_JUMPS)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wa,-mbranches-within-32B-boundaries>)
endif()

if(STOWAGE_WERROR)
    add_compile_options($<${in_c_or_gfortran}:-Werror>)
endif()

if(STOWAGE_SANITIZE)
    set(STOWAGE_SANITIZE_FLAG -fsanitize=address,undefined)
elseif(STOWAGE_SANITIZE_THREADS)
    set(STOWAGE_SANITIZE_FLAG -fsanitize=thread)
endif()
if(STOWAGE_SANITIZE_FLAG)
    add_compile_options(${STOWAGE_SANITIZE_FLAG} -fno-sanitize-recover=all -fno-omit-frame-pointer
        $<${in_gfortran}:-fcheck=bounds>)
    add_link_options(${STOWAGE_SANITIZE_FLAG})
endif()

if(STOWAGE_FUZZ)
    add_compile_options($<${in_c}:-fsanitize=fuzzer-no-link>)
endif()
