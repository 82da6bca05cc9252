! Mistakes, with `stat` and without.
module test_refusals
    use, intrinsic :: iso_fortran_env, only: real32, real64
    use stowage
    use checks
    implicit none
    private
    public :: run_refusals, fail

contains

    subroutine run_refusals()
        type(stow_array) :: u
        call make(stow_spec(STOW_F64, [4, 5, 6], global_access=.true.), u)
        call statuses(u)
        call pointers(u)
        call lengths(u)
        call stow_array_destroy(u)
        call stow_fill(u, 1, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "NULL")
        call specs()
    end subroutine run_refusals

    subroutine statuses(u)
        type(stow_array), intent(in) :: u
        real(real64), pointer :: p(:, :, :)
        real(real64) :: x, patch(1, 1, 1)
        character(6) :: short
        integer :: owner
        errmsg = "as it was"
        stat = -1
        call stow_get_at(u, [4, 5, 6], x, stat, errmsg)
        call check(stat == STOW_OK .and. errmsg == "as it was" .and. x == 60504, "success in C")
        stat = -1
        call stow_array_local(u, p, stat, errmsg)
        call check(stat == STOW_OK .and. errmsg == "as it was", "success in Fortran")
        call stow_get_at(u, [0, 1, 1], x, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "(-1, 0, 0) is outside shape (4, 5, 6) (counting axes and")
        call stow_get(u, stow_box([5, 1, 1], [5, 1, 1]), patch, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "from 0")
        call stow_array_owner(u, [0, 1, 1], owner, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "from 0")
        call stow_copy(u, u, [0, 1, 2], stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_ARGUMENT, "from 0")
        call stow_put_at(u, [1, 1, 1], 1, stat, errmsg)
        call check(index(errmsg, "from 0") == 0, "a message without indices")
        call refused(STOW_ERR_MISMATCH, "int32")
        call stow_get_at(u, [5, 1, 1], x, stat, short)
        call check(short == "cannot", "a short errmsg")
        call stow_get_at(u, [5, 1, 1], x, stat)
        call check(stat == STOW_ERR_ARGUMENT, "stat alone")
    end subroutine statuses

    subroutine pointers(u)
        type(stow_array), intent(in) :: u
        type(stow_array) :: v
        real(real32), pointer :: narrow(:, :, :)
        real(real64), pointer :: flat(:, :)
        real(real64), target :: own(6, 2)
        call stow_array_local(u, narrow, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "the array is float64, but the pointer is float32")
        call stow_array_tile(u, flat, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "the array has 3 dimensions, but the pointer has 2")
        call check(.not. (associated(narrow) .or. associated(flat)), "pointers after a failure")
        call stow_fill(u, 1.0_real32, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "the value is float32")
        call stow_array_wrap(team, stow_view_of(own(::2, :)), stow_box([1, 1], [3, 2]), v, &
                             clones=.true.)
        call stow_array_local(v, flat, stat, errmsg)
        call refused(STOW_ERR_UNSUPPORTED, "strides")
        call stow_array_destroy(v)
        if (me > 0) flat => own
        call stow_array_wrap(team, stow_view_of(flat), stow_box([1, 1], [6, 2]), v, clones=.true., &
                             stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "the memory has shape (0, 0)")
    end subroutine pointers

    subroutine lengths(u)
        type(stow_array), intent(in) :: u
        real(real64) :: x, values(2), patch(1, 1, 1)
        integer :: two(2), three(3), cells(3, 3)
        cells = 1
        call stow_array_box(u, three, two, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "the size of hi is 2, but must be 3")
        call stow_array_box(u, cells(:, 1), three, ranks, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "rank")
        cells = 1
        call stow_max(u, x, two, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "location")
        call stow_get_at(u, [1, 1], x, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "index is 2")
        call stow_get(u, stow_box([1, 1, 1], [1, 1]), patch, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "the box's hi is 2")
        call stow_get(u, stow_box([1, 1, 1], [1, 1, 1]), patch, [.true.], stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "wraps is 1")
        call stow_get_cells(u, cells, values, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "one column for each value")
        call stow_get_cells(u, cells(:2, :2), values, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "a column of indices is 2")
        call stow_copy(u, u, [1, 2], stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_MISMATCH, "axes is 2")
    end subroutine lengths

    subroutine specs()
        type(stow_array) :: u
        call stow_array_create(team, stow_spec(STOW_F64, [4, 4], [stow_open(1)]), u, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "axis is 1, but must be 2")
        call stow_array_create(team, stow_spec(STOW_F64, [4], splay=stow_splay_grid([0, 1])), u, &
                               stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "splay is 2, but must be 1")
        call stow_array_create(team, stow_spec(STOW_F64, [4], splay=stow_splay_cuts([3], [2])), u, &
                               stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "cuts is 1, but must be 2")
        call stow_array_create(team, stow_spec(STOW_F64, spread(1, 1, 9)), u, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "9 dimensions")
        call stow_array_create(team, stow_spec(), u, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "dtype")
    end subroutine specs

    ! Either is right, by the compiler: the cells, or the end of the job.
    subroutine view_of_component()
        type :: pair
            real(real64) :: a, b
        end type pair
        type(pair), target :: pairs(3)
        type(stow_array) :: u
        real(real64) :: total
        pairs = pair(1, 2)
        call stow_array_wrap(team, stow_view_of(pairs%b), stow_box([1], [3]), u, clones=.true.)
        call stow_sum(u, total)
        print "(a, f3.1)", "sum=", total
        stop
    end subroutine view_of_component

    subroutine fail(way)
        character(*), intent(in) :: way
        type(stow_array) :: u
        type(stow_shelf) :: shelf
        integer, pointer :: p(:)
        if (me == 0) print "(a)", "before"
        if (way == "component") call view_of_component()
        if (way == "fail_in_c") call stow_shelf_open(team, "no/shelf", shelf, errmsg=errmsg)
        if (way == "fail_counting") call make(stow_spec(STOW_F64, [4], [stow_open(-1)]), u)
        call stow_array_create(team, stow_spec(STOW_F64, [4]), u)
        if (me == 0) call stow_array_local(u, p)
        call stow_array_sync(u)
        print "(a)", "after"
    end subroutine fail

end module test_refusals
