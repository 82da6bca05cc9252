! Arrays that the library makes on devices.
module test_made
    use, intrinsic :: iso_c_binding, only: c_associated, c_intptr_t, c_ptr
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    use device_work, only: work_on
    use own
    implicit none
    private
    public :: choose, run_made

contains

    subroutine choose()
        type(stow_team) :: alone
        type(stow_array) :: u
        type(stow_device_tile) :: tile
        call check(size(stow_team_devices(team)) == 0, "no devices yet")
        call stow_team_choose_devices(team, devices="99", stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_NOT_FOUND, "99")
        call stow_team_choose_devices(team, backend=99, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "99")
        call stow_team_choose_devices(team, bind=.false.)
        call stow_array_create(team, stow_spec(STOW_F64, N, memory=STOW_MEMORY_DEVICE), u)
        call stow_array_device_tile(u, 1, tile)
        call stow_array_destroy(u)
        device = tile%device
        backend = tile%backend
        call check(any(stow_team_devices(team) == device), "the team's devices")
        call stow_team_choose_devices(alone, backend, "0  ")
        call check(size(stow_team_devices(alone)) == 1, "a list of devices")
    end subroutine choose

    subroutine run_made()
        call made(0, .false.)
        call made(256, .true.)
        call complex_numbers()
        call integers()
        call too_few_cells()
    end subroutine run_made

    subroutine made(alignment, has_own_streams)
        integer, intent(in) :: alignment
        logical, intent(in) :: has_own_streams
        type(stow_array) :: u, host
        call make(stow_spec(STOW_F64, N, bordered(), .true., stow_splay_grid([1, 1, 0])), host)
        call stow_array_create(team, stow_spec(STOW_F64, N, bordered(), .true., &
            stow_splay_grid([1, 1, 0]), memory=STOW_MEMORY_DEVICE, alignment=alignment), u)
        call check(stow_array_device_tile_count(host) == 0, "no tiles on the host")
        call check(stow_array_device_tile_count(u) == size(stow_team_devices(team)), "the tiles")
        if (has_own_streams) call set_streams(u)
        call stow_scatter(u, model(N), 0)
        call work_on(u, host)
        call stow_array_destroy(u)
        call stow_array_destroy(host)
    end subroutine made

    subroutine set_streams(u)
        type(stow_array), intent(in) :: u
        type(stow_device_tile) :: tile
        type(c_ptr) :: stream
        integer :: t, way
        do t = 1, stow_array_device_tile_count(u)
            call stow_array_device_tile(u, t, tile)
            do way = 1, 2
                stream = own_stream(tile%device)
                if (way == 1) call stow_array_set_stream(u, t, stream)
                if (way == 2) call stow_array_set_stream(u, t, transfer(stream, 0_c_intptr_t))
                call stow_array_device_tile(u, t, tile)
                call check(c_associated(tile%stream, stream), "a tile's stream")
                call check(tile%stream_handle == transfer(stream, 0_c_intptr_t), "as an integer")
            end do
        end do
    end subroutine set_streams

    subroutine complex_numbers()
        complex(real64), parameter :: I = (0, 1), ONE = (1, 0)
        type(stow_array) :: x, y
        type(stow_reduction) :: pending
        complex(real64) :: total
        real(real64) :: part
        call stow_array_create(team, stow_spec(STOW_C128, [10], memory=STOW_MEMORY_DEVICE), x)
        call stow_array_like(x, y)
        call stow_fill_enqueue(x, 1 + 2 * I)
        call stow_fill(y, ONE)
        call stow_scale_enqueue(x, I)
        call stow_scale(y, 3 * I)
        call stow_axpby_enqueue(y, 2 * ONE, x, I)
        call stow_axpby(y, I, x, ONE)
        call stow_reduce_enqueue(STOW_REDUCE_SUM, y, pending)
        call stow_reduction_end(pending, total)
        call check(total == 10 * ((2 + I) * I * (1 + 2 * I) - 3), "complex arithmetic")
        call stow_reduce_enqueue(STOW_REDUCE_NORM_MAX, y, pending)
        call stow_reduction_end(pending, part)
        call check(part == 8, "a real norm")
        call stow_reduce_enqueue(STOW_REDUCE_SUM, y, pending)
        call stow_array_destroy(y)
        call stow_reduction_end(pending, part, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "the result is complex")
        call stow_array_destroy(x)
    end subroutine complex_numbers

    subroutine integers()
        integer(int64), parameter :: ODD = 2_int64**55 + 1  ! which no real64 holds
        type(stow_array) :: x
        type(stow_reduction) :: pending
        integer(int64) :: total
        call stow_array_create(team, stow_spec(STOW_I64, [9], memory=STOW_MEMORY_DEVICE), x)
        call stow_fill_enqueue(x, -ODD)
        call stow_reduce_enqueue(STOW_REDUCE_SUM, x, pending)
        call stow_reduction_end(pending, total)
        call check(total == -9 * ODD, "an exact sum")
        call stow_reduce_enqueue(STOW_REDUCE_NORM_1, x, pending)
        call stow_reduction_end(pending, total)
        call check(total == 9 * ODD, "an exact 1-norm")
        call stow_reduce_enqueue(STOW_REDUCE_NORM_2, x, pending)
        call stow_reduction_end(pending, total, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "the value is an integer")
        call stow_fill_enqueue(x, 2_int64**30)
        call stow_reduce_enqueue(STOW_REDUCE_DOT, x, pending, x)
        call stow_reduction_end(pending, total, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "beyond int64")
        call stow_array_destroy(x)
    end subroutine integers

    subroutine too_few_cells()
        type(stow_array) :: u
        integer :: lo(1), hi(1)
        call stow_array_create(team, stow_spec(STOW_F32, [1], memory=STOW_MEMORY_DEVICE), u)
        call stow_array_box(u, lo, hi)
        call check(stow_array_device_tile_count(u) == hi(1), "a tile only where the cell is")
        call stow_array_destroy(u)
    end subroutine too_few_cells

end module test_made
