! Assertions, and the serial arrays that the distributed ones are compared with.
module checks
    use, intrinsic :: iso_fortran_env, only: error_unit, real64
    use stowage
    implicit none
    private
    public :: check, refused, model, make, load, holds

    type(stow_team), public :: team
    integer, public :: me, ranks
    integer, public :: stat
    character(400), public :: errmsg

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        write (error_unit, "(a, i0, 2a)") "rank ", me, " failed: ", what
        error stop 1
    end subroutine check

    ! Looks at what the last call left in `stat` and `errmsg`.
    subroutine refused(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        call check(stat == status .and. index(errmsg, words) > 0, words // ": " // trim(errmsg))
        errmsg = ""
    end subroutine refused

    ! No two cells are alike.
    pure function model(n) result(cells)
        integer, intent(in) :: n(3)
        real(real64) :: cells(n(1), n(2), n(3))
        integer :: i, j, k
        do concurrent (i = 1:n(1), j = 1:n(2), k = 1:n(3))
            cells(i, j, k) = i + 100 * j + 10000 * k
        end do
    end function model

    subroutine make(spec, array)
        type(stow_spec), intent(in) :: spec
        type(stow_array), intent(out) :: array
        call stow_array_create(team, spec, array)
        call load(array, model(int(stow_array_shape(array))))
    end subroutine make

    subroutine load(array, whole)
        type(stow_array), intent(in) :: array
        real(real64), intent(in) :: whole(:, :, :)
        real(real64), pointer :: p(:, :, :)
        integer :: lo(3), hi(3)
        call stow_array_box(array, lo, hi)
        call stow_array_local(array, p)
        call stow_array_sync(array)
        p(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)) = whole(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3))
        call stow_array_sync(array)
    end subroutine load

    subroutine holds(array, whole, what)
        type(stow_array), intent(in) :: array
        real(real64), intent(in) :: whole(:, :, :)
        character(*), intent(in) :: what
        real(real64), pointer :: p(:, :, :)
        integer :: lo(3), hi(3)
        call check(all(stow_array_shape(array) == shape(whole)), what // ": shape")
        call stow_array_box(array, lo, hi)
        call stow_array_local(array, p)
        call stow_array_sync(array)
        call check(all(p(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)) == &
                       whole(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3))), what)
        call stow_array_sync(array)
    end subroutine holds

end module checks
