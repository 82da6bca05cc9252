! Mistakes with devices, and their failures.
module test_mistakes
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_null_ptr, c_ptr
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    use own
    implicit none
    private
    public :: run_mistakes

contains

    subroutine run_mistakes()
        type(stow_array) :: u
        call stow_array_create(team, stow_spec(STOW_F64, N, memory=STOW_MEMORY_DEVICE), u)
        call tiles(u)
        call reductions(u)
        call failures(u)
        call stow_array_destroy(u)
        call buffers()
        if (backend == STOW_CUDA) call far_memory()
    end subroutine run_mistakes

    subroutine tiles(u)
        type(stow_array), intent(in) :: u
        type(stow_array) :: never
        type(stow_device_tile) :: tile
        real(real64), pointer :: p(:, :, :)
        call stow_array_local(u, p, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "the array is on devices")
        call stow_array_tile(u, p, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "the array is on devices")
        call check(.not. associated(p), "a pointer after a failure")
        call stow_array_device_tile(u, 0, tile, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "there is no tile 0")
        call stow_array_set_stream(u, 4, c_null_ptr, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "there is no tile 4")
        call stow_array_device_tile(never, 1, tile, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "has not been created")
        call stow_array_device_tile(u, 1, tile, stat, errmsg)
        call check(stat == STOW_OK, "a tile with stat")
    end subroutine tiles

    subroutine reductions(u)
        type(stow_array), intent(in) :: u
        type(stow_reduction) :: pending
        real(real64) :: x
        integer :: at(2)
        integer(int64) :: n
        call stow_reduce_enqueue(STOW_REDUCE_SUM, u, pending)
        call stow_reduction_end(pending, n, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "the value is an integer")
        call stow_reduce_enqueue(STOW_REDUCE_SUM, u, pending)
        call stow_reduction_end(pending, x, at, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "only a minimum or a maximum")
        call stow_reduce_enqueue(STOW_REDUCE_MIN, u, pending)
        call stow_reduction_end(pending, x, at, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "the size of location is 2, but must be 3")
        call stow_reduction_end(pending, x, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "NULL")
        call stow_reduce_enqueue(STOW_REDUCE_DOT, u, pending, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "NULL")
    end subroutine reductions

    subroutine failures(u)
        type(stow_array), intent(in) :: u
        type(stow_shelf) :: shelf
        call stow_shelf_open(team, "failing.shelf", shelf)
        call stow_shelf_add(shelf, "u", u)
        if (me == ranks - 1) call stow_report_device_failure("my kernel failed  ")
        call stow_shelf_commit(shelf, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_DEVICE, "my kernel failed")
        call stow_team_finish(team, stat, errmsg)
        call refused(STOW_ERR_DEVICE, "my kernel failed")
        call stow_shelf_commit(shelf)
        call stow_shelf_close(shelf)
    end subroutine failures

    subroutine buffers()
        type(stow_array) :: u
        type(stow_shelf) :: shelf
        type(stow_box) :: box, no_box
        type(c_ptr) :: address, stream
        address = own_buffer(device, 64_int64)
        stream = own_stream(device)
        box = stow_box([9 * me + 1], [9 * me + 9])
        call stow_array_wrap(team, address, STOW_F64, box, u, stream, backend=backend, stat=stat, &
                             errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "64")
        call stow_array_wrap(team, address, 99, box, u, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "99")
        call stow_array_wrap(team, address, STOW_F64, no_box, u, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "the box has 0 axes")
        call stow_array_wrap(team, address, STOW_F64, box, u, bordered(), stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "the size of axis is 3")
        call stow_shelf_open(team, "own.shelf", shelf)
        call stow_shelf_buffer(shelf, "v", address, STOW_F64, box, [1, 1], stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "the size of ghosts is 2")
        call stow_shelf_close(shelf)
    end subroutine buffers

    ! Reading or writing any of these pointers would end the program.
    subroutine far_memory()
        type(stow_array) :: u, rows
        type(stow_shelf) :: shelf
        type(stow_device_tile) :: tile
        type(c_ptr) :: address
        integer, pointer :: far(:), list(:, :)
        integer :: near(4)
        address = own_buffer(device, 64_int64)
        call c_f_pointer(address, far, [4])
        call c_f_pointer(address, list, [1, 4])
        call stow_array_create(team, stow_spec(STOW_I32, [4], global_access=.true.), u)
        call stow_scatter(u, far, 0, stat, errmsg)
        call turned_away()
        call stow_gather(u, far, 0, stat, errmsg)
        call turned_away()
        call stow_fill(u, far(1), stat, errmsg)
        call turned_away()
        call stow_put(u, stow_box([1], [2]), far(::2), stat=stat, errmsg=errmsg)
        call turned_away()
        call stow_get_at(u, [1], far(1), stat, errmsg)
        call turned_away()
        call stow_get_cells(u, reshape([1, 2, 3, 4], [1, 4]), far, stat=stat, errmsg=errmsg)
        call turned_away()
        call stow_get_cells(u, list, near, stat=stat, errmsg=errmsg)
        call turned_away()

        call stow_shelf_open(team, "far.shelf", shelf)
        call stow_shelf_add(shelf, "u", u)
        call stow_shelf_value(shelf, "x", far(1), stat, errmsg)
        call turned_away()
        call stow_shelf_set_attr(shelf, "u", "x", far, stat, errmsg)
        call turned_away()
        call stow_shelf_set_attr(shelf, "u", "x", far(1), stat, errmsg)
        call turned_away()
        call stow_shelf_set_attr(shelf, "u", "x", 1)
        call stow_shelf_attr(shelf, "u", "x", far(1), stat, errmsg)
        call turned_away()
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)

        call stow_array_create(team, stow_spec(STOW_I32, [0], splay=stow_splay_ragged(4)), rows)
        call stow_ragged_send(rows, far, stat, errmsg)
        call turned_away()
        call stow_array_destroy(rows)

        call stow_array_wrap(team, stow_view_of(far(::2)), stow_box([1], [2]), u, clones=.true.)
        call stow_array_device_tile(u, 1, tile, stat, errmsg)
        call refused(STOW_ERR_UNSUPPORTED, "strides")
        call stow_array_destroy(u)
    end subroutine far_memory

    subroutine turned_away()
        call refused(STOW_ERR_ARGUMENT, "device")
    end subroutine turned_away

end module test_mistakes
