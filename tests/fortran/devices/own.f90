! What OpenACC or CUDA Fortran would do for a program, and arrays on devices beside the host's.
module own
    use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_int, c_int64_t, c_ptr
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    implicit none
    private
    public :: own_stream, own_buffer, own_waits, own_free_all
    public :: upload, download, bordered, matches, same_cells, same_ghosts

    integer, parameter, public :: N(3) = [7, 5, 12]
    ! This rank's first device.
    integer, public :: device, backend

    interface
        type(c_ptr) function own_stream(ordinal) bind(C)
            import
            integer(c_int), value :: ordinal
        end function own_stream
        type(c_ptr) function own_buffer(ordinal, bytes) bind(C)
            import
            integer(c_int), value :: ordinal
            integer(c_int64_t), value :: bytes
        end function own_buffer
        subroutine own_move(ordinal, stream, buffer, offset, host, length, is_upload) bind(C)
            import
            integer(c_int), value :: ordinal
            type(c_ptr), value :: stream, buffer
            integer(c_int64_t), value :: offset, length
            real(c_double), intent(inout) :: host(*)
            logical(c_bool), value :: is_upload
        end subroutine own_move
        ! How often the CUDA stand-in has stopped the host since the last call; otherwise 0.
        integer(c_int64_t) function own_waits() bind(C)
            import
        end function own_waits
        subroutine own_free_all() bind(C)
        end subroutine own_free_all
    end interface

contains

    subroutine upload(tile, cells)
        type(stow_device_tile), intent(in) :: tile
        real(real64), intent(inout), contiguous :: cells(:, :, :)
        call own_move(tile%device, tile%stream, tile%address, tile%offset, cells, &
                      size(cells, kind=int64), .true._c_bool)
    end subroutine upload

    ! With global bounds.
    subroutine download(tile, cells)
        type(stow_device_tile), intent(in) :: tile
        real(real64), allocatable, intent(out) :: cells(:, :, :)
        integer(int64) :: lo(3), hi(3)
        lo = tile%lower
        hi = lo + tile%extents - 1
        allocate (cells(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)), source=0.0_real64)
        call own_move(tile%device, tile%stream, tile%address, tile%offset, cells, &
                      size(cells, kind=int64), .false._c_bool)
    end subroutine download

    function bordered() result(axis)
        type(stow_axis) :: axis(3)
        axis = [stow_periodic(2), stow_axis(stow_mirror(2), stow_fixed(1, -4.5_real64)), &
                stow_periodic(1)]
    end function bordered

    subroutine matches(array, whole, what)
        type(stow_array), intent(in) :: array
        real(real64), intent(in) :: whole(:, :, :)
        character(*), intent(in) :: what
        type(stow_array) :: host
        call stow_array_create(team, stow_spec(STOW_F64, shape(whole)), host)
        call stow_copy(host, array)
        call holds(host, whole, what)
        call stow_array_destroy(host)
    end subroutine matches

    subroutine same_cells(array, host, what)
        type(stow_array), intent(in) :: array, host
        character(*), intent(in) :: what
        real(real64) :: whole(N(1), N(2), N(3))
        integer :: root
        do root = 0, ranks - 1
            call stow_gather(host, whole, root)
        end do
        call matches(array, whole, what)
    end subroutine same_cells

    ! Reads each tile as a kernel would. `host` has the same boxes, and has been updated.
    subroutine same_ghosts(array, host, what)
        type(stow_array), intent(in) :: array, host
        character(*), intent(in) :: what
        type(stow_device_tile) :: tile
        real(real64), allocatable :: cells(:, :, :)
        real(real64), pointer :: p(:, :, :)
        integer(int64) :: lo(3), hi(3)
        integer :: t
        call stow_array_local(host, p)
        do t = 1, stow_array_device_tile_count(array)
            call stow_array_device_tile(array, t, tile)
            call download(tile, cells)
            lo = tile%lower
            hi = tile%upper
            call check(all(lo == tile%lo - [2, 2, 1] .and. hi == tile%hi + [2, 1, 1]), what)
            call check(all(cells(:hi(1), :hi(2), :hi(3)) == &
                           p(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3))), what)
        end do
    end subroutine same_ghosts

end module own
