! Global access, against a serial model.
module test_access
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use stowage
    use checks
    implicit none
    private
    public :: run_access

    integer, parameter :: N(3) = [7, 5, 6]
    type(stow_array) :: u
    real(real64) :: whole(N(1), N(2), N(3))

contains

    subroutine run_access()
        whole = model(N)
        call make(stow_spec(STOW_F64, N, global_access=.true.), u)
        call boxes()
        call requests()
        call lists()
        call stow_array_destroy(u)
        call counters()
    end subroutine run_access

    subroutine boxes()
        real(real64) :: patch(8, 2, 6), ones(2, 5, 1)
        patch = 0
        call stow_get(u, stow_box([2, 4, 1], [5, 5, 6]), patch(::2, :, 6:1:-1))
        call check(all(patch(::2, :, 6:1:-1) == whole(2:5, 4:5, :)), "a get into a section")
        call check(all(patch(2::2, :, :) == 0), "the rest of the section's array")
        call stow_get(u, stow_box([0, 1, 1], [7, 2, 6]), patch, wraps=[.true., .false., .false.])
        call check(all(patch == whole([7, 1, 2, 3, 4, 5, 6, 7], :2, :)), "a get that wraps")
        call stow_array_sync(u)
        ones = 1
        if (me == 0) call stow_put(u, stow_box([1, 1, 1], [2, 5, 1]), -3 * ones)
        call stow_accumulate(u, stow_box([6, 1, 6], [7, 5, 6]), ones, scale=0.5_real64)
        call stow_accumulate(u, stow_box([3, 1, 2], [4, 5, 2]), me * ones, STOW_OP_MIN)
        whole(1:2, :, 1) = -3
        whole(6:7, :, 6) = whole(6:7, :, 6) + 0.5_real64 * ranks
        whole(3:4, :, 2) = 0
        call holds(u, whole, "a put and updates")
    end subroutine boxes

    ! A temporary copy of a section would be gone before the data came.
    subroutine requests()
        type :: particle
            integer :: tag
            real(real64) :: mass
        end type particle
        type(particle) :: particles(3)
        real(real64), target :: big(0:13, 5, 6), few(5)
        type(stow_request) :: request(2)
        integer, parameter :: CELLS(3, 3) = reshape([7, 5, 6, 1, 1, 1, 4, 2, 3], [3, 3])
        big = 0
        particles = particle(7, 0)
        call stow_get(u, stow_box([1, 1, 1], stow_array_shape(u)), &
                      stow_view_of(big(13:0:-2, :, :)), request=request(1))
        call stow_get_cells(u, CELLS, stow_view_of(few(::2)), request=request(2))
        call stow_get_cells(u, CELLS, particles%mass)
        call stow_request_wait(request(1))
        call stow_request_wait(request(2))
        call stow_request_wait(request(2))
        call check(all(big(13:0:-2, :, :) == whole) .and. all(big(::2, :, :) == 0), "a request")
        call check(all(few(::2) == [whole(7, 5, 6), whole(1, 1, 1), whole(4, 2, 3)]), "for a list")
        call check(all(particles%mass == few(::2) .and. particles%tag == 7), "components")
        call stow_array_sync(u)
        call stow_accumulate(u, stow_box([1, 1, 1], N), stow_view_of(big(13:0:-2, :, :)), &
                             request=request(1))
        call stow_team_progress(team)
        call stow_request_wait(request(1))
        whole = whole * (ranks + 1)
        call holds(u, whole, "an update with a request")
    end subroutine requests

    subroutine lists()
        integer, parameter :: CELLS(3, 3) = reshape([7, 1, 2, 2, 5, 6, 7, 1, 2], [3, 3])
        real(real64) :: values(3)
        call stow_get_cells(u, int(CELLS, int64), values)
        call check(all(values == [whole(7, 1, 2), whole(2, 5, 6), whole(7, 1, 2)]), "a list")
        call stow_get_cells(u, CELLS(:, :0), values(:0))
        call stow_get_cells(u, reshape([8, 0, 1], [3, 1]), values(:1), [.true., .true., .false.])
        call check(values(1) == whole(1, 5, 1), "a list that wraps")
        call stow_array_sync(u)
        values = [1, 2, 4]
        if (me == 0) call stow_put_cells(u, CELLS, values)
        call stow_array_sync(u)
        call stow_accumulate_cells(u, CELLS, values, scale=2.0_real64)
        whole(7, 1, 2) = 4 + 10 * ranks
        whole(2, 5, 6) = 2 + 4 * ranks
        call holds(u, whole, "lists")
    end subroutine lists

    subroutine counters()
        type(stow_array) :: counts
        type(stow_tasks) :: tasks
        integer(int64) :: first
        integer :: task, old, seen(22)
        call stow_array_create(team, stow_spec(STOW_I32, [22], global_access=.true.), counts)
        call stow_tasks_create(team, tasks)
        do
            call stow_tasks_take(tasks, 2, task)
            if (task > 20) exit
            call stow_fetch_add(counts, [task], task, old)
            call check(old == 0, "a task is dealt once")
            call stow_fetch_add(counts, [task + 1_int64], task + 1)
        end do
        call stow_compare_swap(counts, [21], 0, 21, old)
        if (old == 0) call stow_fetch_add(counts, [22], 22)
        call stow_array_sync(counts)
        call stow_get(counts, stow_box([1], [22]), seen)
        call check(all(seen == [(task, task=1, 22)]), "tasks, and one winner")
        call stow_tasks_reset(tasks)
        if (me == 0) then
            call stow_tasks_take(tasks, huge(0), first)
            call check(first == 1, "the first task")
            call stow_tasks_take(tasks, 1, task, stat, errmsg)
            call refused(STOW_ERR_ARGUMENT, "int64")
        end if
        call stow_tasks_destroy(tasks)
        call stow_array_destroy(counts)
    end subroutine counters

end module test_access
