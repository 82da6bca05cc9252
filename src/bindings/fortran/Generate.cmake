# Puts the module together from its parts, since Fortran 2008 has no generic programming.
#
# A part has declarations, then perhaps a line `contains` and procedures. In both:
#   !@ each NAME...    repeats the lines up to `!@ end`, for each combination of:
#       type           @T@ is the declaration, @t@ a suffix, and @DTYPE@ the constant
#       ordered        the same without the complex types
#       kind           @k@ is int32 or int64, for indices
#       rank           @r@ is 1 to 7, and @list(TEXT)@ is TEXT for each axis # in turn
#       plain          @call@ is a call that takes a @thing@ and nothing else
#       form           @form@ is nothing, or _enqueue
#       stream         @S@ is the declaration of a stream, and @s@ a suffix
#       NAME=A,B       @NAME@ is A or B
#       X,Y=A:B,C:D    @X@ and @Y@ are A and B, or C and D
#   @STAT@             declares `stat` and `errmsg`
# A procedure named GENERIC__SUFFIX belongs to the generic interface GENERIC.
# Within the module, call the specific one: gfortran confuses a generic with the C function.

set(ordered_choices
    "i32:integer(int32):STOW_I32" "i64:integer(int64):STOW_I64"
    "f32:real(real32):STOW_F32" "f64:real(real64):STOW_F64")
set(ordered_marks t T DTYPE)
set(type_choices ${ordered_choices}
    "c64:complex(real32):STOW_C64" "c128:complex(real64):STOW_C128")
set(type_marks t T DTYPE)
set(kind_choices int32 int64)
set(kind_marks k)
set(rank_choices 1 2 3 4 5 6 7)
set(rank_marks r)
set(form_choices ":" _enqueue)
set(form_marks form)
set(stream_choices "pointer:type(c_ptr)" "integer:integer(c_intptr_t)")
set(stream_marks s S)
set(plain_choices
    array_sync:array ghosts_update:array ghosts_begin:array ghosts_end:array ghosts_release:array
    ghosts_allow_shared_add:array
    ghosts_add:array plan_run:plan plan_begin:plan plan_end:plan tasks_reset:tasks shelf_wait:shelf
    ghosts_update_enqueue:array ghosts_end_enqueue:array ghosts_add_enqueue:array
    plan_run_enqueue:plan plan_end_enqueue:plan team_finish:team)
set(plain_marks call thing)

function(expand_lists text rank out)
    while(text MATCHES "@list\\(([^@]*)\\)@")
        set(mark "${CMAKE_MATCH_0}")
        set(pattern "${CMAKE_MATCH_1}")
        set(items "")
        foreach(axis RANGE 1 ${rank})
            string(REPLACE "#" ${axis} item "${pattern}")
            list(APPEND items "${item}")
        endforeach()
        list(JOIN items ", " items)
        string(REPLACE "${mark}" "${items}" text "${text}")
    endwhile()
    set(${out} "${text}" PARENT_SCOPE)
endfunction()

function(repeat_over name text out)
    set(marks ${${name}_marks})
    set(choices ${${name}_choices})
    if(name MATCHES "(.*)=(.*)")
        set(choices ${CMAKE_MATCH_2})
        string(REPLACE "," ";" marks ${CMAKE_MATCH_1})
        string(REPLACE "," ";" choices ${choices})
    endif()
    set(copies "")
    foreach(choice IN LISTS choices)
        set(copy "${text}")
        string(REPLACE ":" ";" values "${choice}")
        foreach(mark IN LISTS marks)
            list(POP_FRONT values value)
            string(REPLACE "@${mark}@" "${value}" copy "${copy}")
        endforeach()
        if(name STREQUAL "rank")
            expand_lists("${copy}" ${choice} copy)
        endif()
        string(APPEND copies "${copy}")
    endforeach()
    set(${out} "${copies}" PARENT_SCOPE)
endfunction()

function(expand_blocks text out)
    while(text MATCHES " *!@ each ([^\n]*)\n([^!]*(![^@][^!]*)*\n) *!@ end\n")
        set(block "${CMAKE_MATCH_0}")
        set(body "${CMAKE_MATCH_2}")
        string(REPLACE " " ";" names "${CMAKE_MATCH_1}")
        foreach(name IN LISTS names)
            repeat_over(${name} "${body}" body)
        endforeach()
        string(REPLACE "${block}" "${body}" text "${text}")
    endwhile()
    string(REPLACE "@STAT@"
        "integer, intent(out), optional :: stat\n    character(*), intent(inout), optional :: errmsg"
        text "${text}")
    set(${out} "${text}" PARENT_SCOPE)
endfunction()

function(generic_interfaces procedures out)
    string(REGEX MATCHALL "end (subroutine|function) [a-z_]+__[a-z0-9_]+" specifics "${procedures}")
    list(TRANSFORM specifics REPLACE "^end [a-z]+ " "")
    list(TRANSFORM specifics REPLACE "__.*" "" OUTPUT_VARIABLE generics)
    list(REMOVE_DUPLICATES generics)
    set(text "")
    foreach(generic IN LISTS generics)
        set(members ${specifics})
        list(FILTER members INCLUDE REGEX "^${generic}__")
        list(JOIN members "\n    module procedure " members)
        string(APPEND text
            "interface ${generic}\n    module procedure ${members}\nend interface ${generic}\n")
    endforeach()
    set(${out} "${text}" PARENT_SCOPE)
endfunction()

# generate_module(FRAME OUTPUT PART...)
function(generate_module frame output)
    set(DECLARATIONS "")
    set(PROCEDURES "")
    foreach(part IN LISTS ARGN)
        file(READ ${part} text)
        expand_blocks("${text}" text)
        string(FIND "${text}" "\ncontains\n" middle)
        string(SUBSTRING "${text}" 0 ${middle} head)
        string(APPEND DECLARATIONS "${head}\n")
        if(middle GREATER -1)
            math(EXPR middle "${middle} + 10")
            string(SUBSTRING "${text}" ${middle} -1 tail)
            string(APPEND PROCEDURES "${tail}")
        endif()
    endforeach()
    generic_interfaces("${PROCEDURES}" GENERICS)
    configure_file(${frame} ${output} @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()
