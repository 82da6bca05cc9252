! Shelves and jobs. test_calls.py writes c.shelf beforehand, and reads run.shelf afterwards.
module test_shelves
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use stowage
    use checks
    implicit none
    private
    public :: run_shelves

    integer, parameter :: N(3) = [7, 5, 6]
    character(*), parameter :: PATH = "run.shelf   "

contains

    subroutine run_shelves()
        call first_run()
        call second_run()
        call reading()
        call own_arrays()
        call stored_by_rows()
        call importing()
        call jobs()
    end subroutine run_shelves

    subroutine importing()
        type(stow_array) :: u
        integer(int64), allocatable :: extents(:)
        integer :: dtype, status
        real(real64) :: whole(N(1), N(2), N(3))
        real(real32) :: part(3, 4)
        whole = model(N)
        call stow_import_describe(team, "u.npy ", "", dtype, extents)
        call check(dtype == STOW_F64 .and. all(extents == N), "a file's dtype and shape")
        call make(stow_spec(STOW_F64, N), u)
        call stow_import(u, "u.npy", "")
        call holds(u, whole, "an imported file")
        call stow_array_destroy(u)
        call stow_array_create(team, stow_spec(STOW_F32, [3, 4]), u)
        call stow_import(u, "u.npy", "", record=6, box=stow_box([2, 1], [4, 4]), convert=.true.)
        call stow_gather(u, part, 0)
        if (me == 0) call check(all(part == whole(2:4, 1:4, 6)), "a box of a record")
        call stow_import(u, "u.npy", "", record=7, stat=status)
        call check(status == STOW_ERR_ARGUMENT, "a record past the last")
        call stow_import(u, "u.npy", "", record=1, box=stow_box([6, 1], [8, 4]), stat=status)
        call check(status == STOW_ERR_ARGUMENT, "a box outside the record")
        call stow_array_destroy(u)
    end subroutine importing

    subroutine first_run()
        type(stow_shelf) :: shelf
        type(stow_array) :: u, mesh
        integer, target :: step
        complex(real32), target :: phase
        logical :: answer
        call stow_shelf_open(team, PATH, shelf, keep=STOW_KEEP_ALL)
        call stow_shelf_array(shelf, "u  ", stow_spec(STOW_F64, N, stow_periodic([1, 0, 2])), u)
        call make(stow_spec(STOW_F64, [2, 3, 4]), mesh)
        call stow_shelf_add(shelf, "grid/mesh", mesh)
        call stow_shelf_set_steady(shelf, "grid/mesh")
        call stow_shelf_value(shelf, "step", step)
        call stow_shelf_value(shelf, "phase", phase)
        call stow_shelf_restore(shelf, answer)
        call check(.not. answer, "a new shelf")
        call stow_shelf_set_attr(shelf, "u ", "units ", "K  ")
        call stow_shelf_set_attr(shelf, "u", "spacing", [0.5_real64, 0.25_real64])
        call stow_shelf_set_attr(shelf, "u", "order", 4)
        call stow_shelf_set_attr(shelf, "u", "gone", 1)
        call stow_shelf_remove_attr(shelf, "u", "gone")
        call load(u, model(N))
        step = 11
        phase = (1, -2)
        call stow_shelf_commit(shelf, pinned=.true.)
        step = 12
        call stow_shelf_commit(shelf, step, time=1.5_real64, asynchronous=.true.)
        call stow_fill(u, 0.0_real64)
        call stow_shelf_wait(shelf)
        call stow_shelf_test(shelf, answer)
        call check(answer, "a finished commit")
        call check(stow_shelf_generation(shelf) == 2, "the generation")
        call stow_shelf_close(shelf)
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)
        call stow_array_destroy(mesh)
    end subroutine first_run

    subroutine second_run()
        type(stow_shelf) :: shelf
        type(stow_array) :: u
        integer, target :: step, newcomer
        logical :: resumed
        step = 0
        newcomer = 5
        call stow_shelf_open(team, PATH, shelf, must_exist=.true.)
        call stow_shelf_array(shelf, "u", stow_spec(STOW_F64, N, splay=stow_splay_equal()), u)
        call stow_shelf_value(shelf, "step", step)
        call stow_shelf_value(shelf, "newcomer", newcomer)
        call stow_shelf_set_optional(shelf, "newcomer")
        call stow_shelf_restore(shelf, resumed)
        call check(resumed .and. step == 12 .and. newcomer == 5, "restored values")
        call holds(u, model(N), "a restored array")
        call stow_shelf_remove(shelf, "newcomer")
        call stow_shelf_commit(shelf, 2_int64**40)
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)
    end subroutine second_run

    subroutine reading()
        type(stow_shelf) :: shelf
        type(stow_array) :: u
        real(real64), pointer :: p(:, :, :)
        real(real64), allocatable :: steps(:)
        character(:), allocatable :: units
        integer :: order, lo(3), hi(3)
        logical :: found
        call stow_shelf_open(team, PATH, shelf, generation=1, read_only=.true.)
        call check(stow_shelf_count(shelf) == 4, "the number of names")
        call check(stow_shelf_name(shelf, 1) // stow_shelf_name(shelf, 5) == "grid/mesh", "names")
        call check(all([stow_shelf_has(shelf, "u "), .not. stow_shelf_has(shelf, "v")]), "has")
        call stow_shelf_array(shelf, "u", stow_spec(grain=STOW_GRAIN_RANK), u, stat, errmsg)
        call refused(STOW_ERR_ARGUMENT, "cannot take away")
        call stow_shelf_attach(shelf, "u", stow_spec(axis=stow_open([0, 3, 0])), u, found)
        call holds(u, model(N), "an attached array")
        call stow_array_local(u, p)
        call stow_array_box(u, lo, hi)
        call check(found .and. all(lbound(p) == lo - [1, 3, 2]), "stored and changed ghosts")
        call stow_shelf_attr(shelf, "u", "units", units)
        call stow_shelf_attr(shelf, "u", "spacing", steps)
        call stow_shelf_attr(shelf, "u", "order", order)
        call check(units // "." == "K." .and. all(4 * steps == [2, 1]) .and. order == 4, "attrs")
        call stow_shelf_attr(shelf, "u", "units", order, stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "but the variable is int32")
        call stow_shelf_attr(shelf, "u", "spacing", steps(1), stat, errmsg)
        call refused(STOW_ERR_MISMATCH, "is 2, but must be 1")
        call stow_shelf_attr(shelf, "u", "gone", order, stat, errmsg)
        call refused(STOW_ERR_NOT_FOUND, "gone")
        call stow_shelf_commit(shelf, stat=stat, errmsg=errmsg)
        call refused(STOW_ERR_STATE, "read")
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)
    end subroutine reading

    ! Two buffers that change places, with bounds that know nothing of the other ranks.
    subroutine own_arrays()
        type(stow_shelf) :: shelf
        type(stow_array) :: u, v
        real(real64), allocatable, target :: a(:, :, :), b(:, :, :), spare(:, :, :)
        real(real64) :: whole(3, 2, 2 * ranks)
        type(stow_box) :: box
        logical :: found
        whole = model(shape(whole))
        allocate (a(3, 2, 0:3), b(3, 2, 0:3))
        box = stow_box([1, 1, 2 * me + 1], [3, 2, 2 * me + 2])
        call stow_array_wrap(team, stow_view_of(a), box, u, stow_periodic([0, 0, 1]))
        call stow_array_wrap(team, stow_view_of(b), box, v, stow_periodic([0, 0, 1]))
        call stow_shelf_open(team, "own.shelf", shelf)
        call stow_shelf_add(shelf, "u", u)
        a = 0
        b(:, :, 1:2) = whole(:, :, 2 * me + 1:2 * me + 2)
        call move_alloc(a, spare)
        call move_alloc(b, a)
        call move_alloc(spare, b)
        call stow_array_swap(u, v)
        call stow_ghosts_update(u)
        call check(all(a(:, :, 3) == whole(:, :, mod(2 * me + 2, 2 * ranks) + 1)), "own ghosts")
        call stow_shelf_commit(shelf)
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)
        call stow_array_destroy(v)
        call stow_array_wrap(team, stow_view_of(b(:, :, 3:2:-1)), box, u)
        call stow_shelf_open(team, "own.shelf", shelf)
        call stow_shelf_add(shelf, "u", u)
        call stow_shelf_restore(shelf)
        call check(all(b(:, :, 3:2:-1) == a(:, :, 1:2)) .and. all(b(:, :, :1) == 0), "a section")
        call stow_shelf_attach(shelf, "new", stow_spec(STOW_I32, [3]), v, found)
        call check(.not. found, "a new name")
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)
        call stow_array_destroy(v)
    end subroutine own_arrays

    subroutine stored_by_rows()
        type(stow_shelf) :: shelf
        type(stow_array) :: u
        integer(int64), allocatable :: extents(:)
        integer :: dtype
        call stow_shelf_open(team, "c.shelf", shelf, read_only=.true.)
        call stow_shelf_describe(shelf, "u", dtype, extents)
        call check(dtype == STOW_F64 .and. all(extents == N), "the description")
        call stow_shelf_attach(shelf, "u", stow_spec(), u)
        call holds(u, model(N), "a row-major array")
        call stow_shelf_close(shelf)
        call stow_array_destroy(u)
    end subroutine stored_by_rows

    subroutine jobs()
        type(stow_shelf) :: shelf
        type(stow_job) :: job
        integer :: step, advice, cause
        real(real64) :: interval, local_interval
        call stow_shelf_open(team, "job.shelf", shelf)
        call stow_job_create(shelf, job, every_steps=3)
        do step = 1, 6
            call stow_job_check(job, step, advice)
            call check(advice == merge(STOW_COMMIT_NOW, STOW_GO_ON, mod(step, 3) == 0), "advice")
        end do
        call stow_job_describe(job, cause)
        call check(cause == STOW_CAUSE_INTERVAL, "an interval")
        call stow_job_destroy(job)
        call stow_job_create(shelf, job, time_limit=500.0_real64, margin=600.0_real64)
        do step = 1, 100
            call stow_job_check(job, step, advice)
        end do
        call stow_job_describe(job, cause)
        call check(advice == STOW_COMMIT_AND_STOP .and. cause == STOW_CAUSE_DEADLINE, "a deadline")
        call stow_job_destroy(job)
        call stow_job_create(shelf, job, mtbf=5000.0_real64, coupled=team)
        call stow_job_describe(job, interval=interval)
        call check(abs(interval - 50) < 1e-9_real64, "an interval of its own")
        call stow_job_destroy(job)
        call stow_shelf_close(shelf)
        call stow_shelf_open(team, "job.shelf", shelf, local="job.local")
        call stow_job_create(shelf, job, mtbf=5000.0_real64)
        call stow_job_describe(job, local_interval=local_interval)
        call check(abs(local_interval - 25) < 1e-9_real64, "a local interval")
        call stow_job_destroy(job)
        call stow_shelf_close(shelf)
    end subroutine jobs

end module test_shelves
