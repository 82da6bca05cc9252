! The parsers of <stowage/settings.h>, so that a value means here what it does to stowage-heat.
module heat_settings
    use, intrinsic :: iso_c_binding, only: c_char, c_double, c_f_pointer, c_int, c_int64_t, &
        c_null_char, c_ptr, c_size_t
    implicit none
    private
    public :: whole_number, choice, duration, last_complaint

    interface
        integer(c_int) function stow_count_parse(name, text, count) bind(C)
            import
            character(kind=c_char), intent(in) :: name(*), text(*)
            integer(c_int64_t), intent(inout) :: count
        end function stow_count_parse
        integer(c_int) function stow_choice_parse(name, text, choices, place) bind(C)
            import
            character(kind=c_char), intent(in) :: name(*), text(*), choices(*)
            integer(c_int), intent(inout) :: place
        end function stow_choice_parse
        integer(c_int) function stow_duration_parse(name, text, seconds) bind(C)
            import
            character(kind=c_char), intent(in) :: name(*), text(*)
            real(c_double), intent(inout) :: seconds
        end function stow_duration_parse
        type(c_ptr) function stow_error_message() bind(C)
            import
        end function stow_error_message
        integer(c_size_t) function strlen(text) bind(C)
            import
            type(c_ptr), value :: text
        end function strlen
    end interface

contains

    ! Each of these three gives -1 for a text that it cannot read.
    integer function whole_number(text)
        character(*), intent(in) :: text
        integer(c_int64_t) :: count
        count = -1
        whole_number = -1
        if (stow_count_parse(c_null_char, text // c_null_char, count) /= 0) return
        if (count <= huge(whole_number)) whole_number = int(count)
    end function whole_number

    integer function choice(text, choices)
        character(*), intent(in) :: text, choices
        integer(c_int) :: place
        place = -1
        choice = -1
        if (stow_choice_parse(c_null_char, text // c_null_char, choices // c_null_char, place) &
            == 0) choice = place
    end function choice

    real(c_double) function duration(option, text)
        character(*), intent(in) :: option, text
        real(c_double) :: seconds
        seconds = -1
        duration = -1
        if (stow_duration_parse(option // c_null_char, text // c_null_char, seconds) == 0) &
            duration = seconds
    end function duration

    function last_complaint() result(text)
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(stow_error_message(), letters, [strlen(stow_error_message())])
        allocate (character(size(letters)) :: text)
        text = transfer(letters, text)
    end function last_complaint

end module heat_settings
