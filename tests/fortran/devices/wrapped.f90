! The program's own memory on a device, with its own stream.
module test_wrapped
    use, intrinsic :: iso_c_binding, only: c_associated, c_f_pointer, c_intptr_t, c_loc, &
        c_null_ptr, c_ptr
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    use device_work, only: work_on
    use own
    implicit none
    private
    public :: run_wrapped

    integer(int64), parameter :: OFFSET = 40

contains

    subroutine run_wrapped()
        integer :: way
        do way = 1, merge(6, 2, backend == STOW_CUDA)
            call wrapped(way)
        end do
        do way = 1, merge(3, 2, backend == STOW_CUDA)
            call declared(way)
        end do
        if (backend == STOW_CUDA) call a_section()
        call on_one_rank()
        call on_the_host()
    end subroutine run_wrapped

    ! Describes a new buffer for this rank's box and these ghosts, and puts the model there.
    subroutine allocate_own(host, below, above, mine)
        type(stow_array), intent(in) :: host
        integer, intent(in) :: below(3), above(3)
        type(stow_device_tile), intent(out) :: mine
        real(real64), allocatable :: cells(:, :, :)
        real(real64) :: whole(N(1), N(2), N(3))
        integer(int64) :: lo(3), hi(3)
        call stow_array_box(host, lo, hi)
        mine = stow_device_tile(c_null_ptr, OFFSET, hi - lo + 1 + below + above, lo - below, &
                                hi + above, lo, hi, own_stream(device), device=device)
        mine%address = own_buffer(device, OFFSET + 8 * product(mine%extents))
        mine%stream_handle = transfer(mine%stream, 0_c_intptr_t)
        call download(mine, cells)
        whole = model(N)
        cells(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)) = whole(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3))
        call upload(mine, cells)
    end subroutine allocate_own

    type(c_ptr) function first_cell(tile)
        type(stow_device_tile), intent(in) :: tile
        first_cell = transfer(transfer(tile%address, 0_c_intptr_t) + tile%offset, c_null_ptr)
    end function first_cell

    subroutine wrapped(way)
        integer, intent(in) :: way
        type(stow_array) :: u, host
        type(stow_device_tile) :: mine, tile
        type(stow_box) :: box
        real(real64), pointer :: far(:, :, :)  ! as `host_data use_device` makes it
        call make(stow_spec(STOW_F64, N, bordered(), .true., stow_splay_grid([1, 1, 0])), host)
        call allocate_own(host, [2, 2, 1], [2, 1, 1], mine)
        box = stow_box(mine%lo, mine%hi)
        call c_f_pointer(first_cell(mine), far, mine%extents)
        select case (way)
        case (1)
            call stow_array_wrap(team, mine%address, STOW_F64, box, u, mine%stream, bordered(), &
                                 corners=.true., backend=backend, offset=OFFSET)
        case (2)
            call stow_array_wrap(team, mine%address, STOW_F64, box, u, axis=bordered(), &
                corners=.true., stream=mine%stream_handle, backend=backend, offset=OFFSET)
        case (3)
            call stow_array_wrap(team, stow_view_of(far), box, u, mine%stream, bordered(), .true.)
        case (4)
            call stow_array_wrap(team, stow_view_of(far), box, u, axis=bordered(), corners=.true., &
                                 stream=mine%stream_handle)
        case (5)
            call stow_array_wrap(team, stow_view_of(far), box, u, bordered(), .true.)
        case default
            call stow_array_wrap(team, first_cell(mine), STOW_F64, box, u, bordered(), .true.)
        end select
        call stow_array_device_tile(u, 1, tile)
        call check(c_associated(first_cell(tile), first_cell(mine)), "the tile is the buffer")
        call check(tile%offset == merge(0_int64, OFFSET, backend == STOW_CUDA), "its offset")
        call check(all(tile%extents == mine%extents .and. tile%lo == mine%lo), "its bounds")
        call check(tile%stream_handle == merge(mine%stream_handle, 0_c_intptr_t, way < 5), "stream")
        call work_on(u, host)
        if (ranks == 1) call never_waits(u)
        call stow_array_destroy(u)
        call stow_array_destroy(host)
    end subroutine wrapped

    subroutine never_waits(u)
        type(stow_array), intent(in) :: u
        type(stow_array) :: v
        type(stow_plan) :: plan
        integer(int64) :: waits
        integer :: round
        call stow_array_like(u, v)
        call stow_ghosts_plan([u], plan)
        do round = 1, 2  ! the first may allocate
            waits = own_waits()
            call stow_fill_enqueue(v, 1.0_real64)
            call stow_copy_enqueue(v, u)
            call stow_copy_enqueue(v, u, [1, 2, 3])
            call stow_scale_enqueue(v, 2.0_real64)
            call stow_axpby_enqueue(v, 1.0_real64, u, 1.0_real64)
            call stow_convert_enqueue(u, v)
            call stow_ghosts_update_enqueue(u)
            call stow_ghosts_add_enqueue(u)
            call stow_plan_run_enqueue(plan)
            waits = own_waits()
        end do
        call check(waits == 0, "enqueued calls do not wait")
        call stow_plan_destroy(plan)
        call stow_array_destroy(v)
    end subroutine never_waits

    subroutine declared(way)
        integer, intent(in) :: way
        integer, parameter :: GHOSTS(3) = [1, 0, 2]
        type(stow_array) :: host, stored
        type(stow_device_tile) :: mine
        type(stow_box) :: box
        type(stow_shelf) :: shelf
        real(real64), allocatable :: before(:, :, :), after(:, :, :)
        integer :: round
        call make(stow_spec(STOW_F64, N), host)
        call allocate_own(host, GHOSTS, GHOSTS, mine)
        box = stow_box(mine%lo, mine%hi)
        call download(mine, before)
        after = 0 * before
        do round = 1, 2
            call stow_shelf_open(team, "own.shelf", shelf, afresh=round == 1)
            if (way == 1) call stow_shelf_buffer(shelf, "u", mine%address, STOW_F64, box, &
                                                 mine%stream, GHOSTS, backend, OFFSET)
            if (way == 2) call stow_shelf_buffer(shelf, "u", mine%address, STOW_F64, box, &
                ghosts=GHOSTS, stream=mine%stream_handle, backend=backend, offset=OFFSET)
            if (way == 3) call stow_shelf_buffer(shelf, "u", first_cell(mine), STOW_F64, box, &
                                                 GHOSTS)
            if (round == 1) call stow_shelf_commit(shelf)
            if (round == 1) call upload(mine, after)
            if (round == 2) call stow_shelf_restore(shelf)
            call stow_shelf_close(shelf)
        end do
        call download(mine, after)
        associate (lo => lbound(after) + GHOSTS, hi => ubound(after) - GHOSTS)
            after = after - before
            call check(all(after(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)) == 0), "a restored buffer")
        end associate

        call stow_shelf_open(team, "own.shelf", shelf)
        call stow_shelf_attach(shelf, "u", stow_spec(memory=STOW_MEMORY_DEVICE), stored)
        call check(stow_array_device_tile_count(stored) > 0, "attached on devices")
        call matches(stored, model(N), "a committed buffer")
        call stow_shelf_close(shelf)
        call stow_array_destroy(stored)
        call stow_array_destroy(host)
    end subroutine declared

    subroutine a_section()
        type(stow_array) :: u
        type(stow_device_tile) :: tile
        integer, pointer :: far(:, :)
        call c_f_pointer(own_buffer(device, 120_int64), far, [6, 5])
        call stow_array_wrap(team, stow_view_of(far(2:4, 2:)), stow_box([1, 1], [3, 4]), u, &
                             clones=.true.)
        call stow_array_device_tile(u, 1, tile)
        call check(c_associated(tile%address, c_loc(far(2, 2))), "a section's address")
        call check(all(tile%extents == [6, 4] .and. tile%upper == [3, 4]), "a section's padding")
        call stow_array_destroy(u)
    end subroutine a_section

    subroutine on_one_rank()
        type(stow_array) :: u
        type(c_ptr) :: address, stream
        real(real64) :: total
        address = c_null_ptr
        stream = own_stream(device)
        call stow_array_wrap(team, address, STOW_I64, stow_box([4 * me + 1], [4 * me + 4]), u, &
                             stream, backend=backend, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "NULL")
        if (me == 0) address = own_buffer(device, 48_int64)
        call stow_array_wrap(team, address, STOW_I64, stow_box([1], [merge(4, 0, me == 0)]), u, &
                             stream, stow_periodic([1]), backend=backend)
        call stow_fill(u, 5_int64)
        call stow_sum(u, total)
        call check(total == 20, "ranks without cells")
        call stow_array_destroy(u)
    end subroutine on_one_rank

    subroutine on_the_host()
        type(stow_array) :: u
        integer, target :: cells(0:3)
        cells = [0, 1, 2, 0]
        call stow_array_wrap(team, c_loc(cells), STOW_I32, stow_box([1], [2]), u, &
                             stow_periodic([1]), clones=.true.)
        call stow_ghosts_update_enqueue(u)
        call check(all(cells == [2, 1, 2, 1]), "the host's memory from a c_ptr")
        call stow_array_destroy(u)
    end subroutine on_the_host

end module test_wrapped
